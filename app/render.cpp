#include "app/command.h"
#include "app/json.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "ui/shell/entry.h"

namespace scalpel {
namespace {

Json withRect(Json json, const layout::Rect& rect) {
    json.update({{"x", rect.x}, {"y", rect.y}, {"width", rect.width}, {"height", rect.height}});
    return json;
}

std::string nameOfPill(const Picture& picture, const Item& pill) {
    return pill.gathered.empty() ? std::string(picture.index().value(pill.value).name) : pill.title;
}

Json nodeAsJson(const Picture& picture, int index) {
    constexpr std::array kKinds = {"operator", "input",  "output",   "output",
                                   "captured", "weight", "undefined"};
    const Item& item = picture.diagram().items[index];
    if (item.layer >= 0)
        return withRect(
            {{"name", picture.diagram().layers->all[item.layer].name}, {"op", "layer"}, {"kind", "layer"}},
            picture.itemRect(index));
    const char* kind = kKinds.at(static_cast<size_t>(item.kind));
    const Node* node = item.node == kNone ? nullptr : picture.index().node(item.node).node;
    return withRect({{"name", node ? node->name : nameOfPill(picture, item)},
                     {"op", node ? node->op : kind},
                     {"kind", kind}},
                    picture.itemRect(index));
}

Json pictureAsJson(const Picture& picture) {
    const Diagram& diagram = picture.diagram();
    const layout::Geometry& geometry = picture.geometry();
    const auto tensorOf = [&](int wire) { return picture.index().value(diagram.wires[wire].value).name; };
    Json nodes = Json::array();
    Json edges = Json::array();
    Json tags = Json::array();
    for (int item = 0; item < std::ssize(diagram.items); ++item) nodes.push_back(nodeAsJson(picture, item));
    for (size_t link = 0; link < diagram.problem.links.size(); ++link) {
        const auto [wire, reader] = diagram.problem.links[link];
        edges.push_back({{"tensor", tensorOf(wire)},
                         {"from", picture.sourceOf(wire)},
                         {"to", reader},
                         {"kind", geometry.isTagged[link] ? "tag" : "line"},
                         {"quantized", diagram.quantisedLinks.contains(static_cast<int>(link))},
                         {"label", diagram.wires[wire].label}});
    }
    for (const layout::Tag& tag : geometry.tags)
        tags.push_back(withRect({{"tensor", tensorOf(tag.net)}}, tag.rect));
    return {{"width", geometry.bounds.width},
            {"height", geometry.bounds.height},
            {"nodes", std::move(nodes)},
            {"edges", std::move(edges)},
            {"tags", std::move(tags)}};
}

ScopeRef requestedScope(const Invocation& invocation, const ModelIndex& index) {
    if (!invocation.has("--graph")) return kMainScope;
    const ScopeRef scope = findScope(index, invocation.word("--graph"));
    if (scope != kNone) return scope;
    StringList addresses;
    for (const Scope& other : index.scopes()) addresses.push_back(other.address);
    fail("The model has no graph {}. It has {}.", quote(invocation.word("--graph")),
         quoteSome(addresses, 12));
}

int render(const Invocation& invocation) {
    const Path target = invocation.word("--output");
    const std::string ending = lowercase(target.extension().string());
    if (!std::ranges::contains(std::array<std::string_view, 4>{".svg", ".png", ".pdf", ".json"}, ending)) {
        fail("Cannot render to {}: the name must end in .svg, .png, .pdf or .json.", quote(target.string()));
    }
    const bool isDark = invocation.wantsDarkTheme().value_or(false);
    const SnapshotPtr snapshot = invocation.load();
    const OffscreenRenderer renderer;
    const PicturePtr picture = renderer.layOut(snapshot, requestedScope(invocation, snapshot->index()),
                                               {.attributes = invocation.has("--attributes"),
                                                .names = invocation.has("--names"),
                                                .quantisers = invocation.has("--qdq-nodes"),
                                                .expandsAll = invocation.has("--expand-all")});
    if (!picture->geometry().warning.empty()) printReport({.warnings = {picture->geometry().warning}});
    if (ending == ".json") {
        writeWholeFile(target, toText(pictureAsJson(*picture), -1));
    } else {
        printReport(renderer.write(*picture, target, isDark));
    }
    return 0;
}

}  // namespace

Command renderCommand() {
    using enum Parameter::Kind;
    return {
        .name = "render",
        .help = "Draw the graph as SVG, PNG or PDF, or write its layout as JSON",
        .options = {{"--graph", Word, "ADDRESS", "Draw this subgraph or function, as info --nodes names it"},
                    {"--attributes", Switch, "", "Show the attributes"},
                    {"--names", Switch, "", "Show node names in place of operators"},
                    {"--qdq-nodes", Switch, "", "Draw Q/DQ pairs as nodes, and not as marks on the edges"},
                    {"--theme", Word, "light|dark", "The colours (default light)"},
                    {"--expand-all", Switch, "", "Draw every node, also of a large model with layers"}},
        .writesOutput = true,
        .run = render};
}

}  // namespace scalpel
