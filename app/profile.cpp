#include <algorithm>
#include <iostream>

#include "app/json.h"
#include "app/proving.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/workflow/profiling.h"

namespace scalpel {
namespace {

struct Line {
    std::string name;
    std::string op;
    Cost cost;
};

Json withCost(Json json, const Cost& cost) {
    json.update({{"parameters", cost.parameters},
                 {"macs", orNull(cost.macs)},
                 {"activation_bytes", orNull(cost.activationBytes)},
                 {"microseconds", orNull(cost.microseconds)},
                 {"value", orNull(cost.ownValue)}});
    return json;
}

std::vector<Line> layerLines(const Profile& profile) {
    const Layers layers = findLayers(profile.snapshot->index(), kMainScope);
    std::vector<Line> lines;
    lines.reserve(layers.all.size());
    for (const Layer& layer : layers.all) lines.push_back({layer.path, "", profile.sumOf(layer.nodes)});
    return lines;
}

Json asJson(const Profile& profile) {
    const ModelIndex& index = profile.snapshot->index();
    Json json = withCost(Json::object(), profile.total);
    json["latency_microseconds"] = orNull(profile.latency);
    json["input_shapes"] = profile.inputShapes;
    json["nodes"] = json["layers"] = Json::array();
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        if (index.scope(entry.scope).function) continue;
        json["nodes"].push_back(withCost({{"name", nodeLabel(*entry.node)},
                                          {"op", entry.node->op},
                                          {"graph", graphPath(index, entry.scope)}},
                                         profile.nodes[ref]));
    }
    for (const Line& line : layerLines(profile))
        json["layers"].push_back(withCost({{"name", line.name}}, line.cost));
    return json;
}

std::string formatTable(std::string_view noun, std::vector<Line> lines, size_t most, bool hasOwnValues) {
    if (lines.empty()) return {};
    std::ranges::stable_sort(lines, std::greater(), [](const Line& line) {
        return std::tuple(line.cost.ownValue, line.cost.microseconds, line.cost.macs, line.cost.parameters);
    });
    const auto row = [&](const std::string& own, const auto&... cells) {
        return formatted("{}{:>9} {:>8} {:>10} {:>11}  {}\n", hasOwnValues ? formatted("{:>10} ", own) : "",
                         cells...);
    };
    std::string text = '\n' + row("Value", "Time", "MACs", "Parameters", "Activations", noun);
    for (const auto& [name, op, cost] : lines | std::views::take(most)) {
        text += row(cost.ownValue.transform(roughly).value_or(""),
                    cost.microseconds.transform(formatMicroseconds).value_or("?"),
                    cost.macs.transform(formatAmount).value_or("?"), formatAmount(cost.parameters),
                    cost.activationBytes.transform(formatBytes).value_or("?"),
                    op.empty() ? name : formatted("{} {}", op, name));
    }
    return lines.size() > most ? text + formatted("and {} more\n", formatCount(lines.size() - most)) : text;
}

int profile(const Invocation& invocation) {
    constexpr int64_t kUsualRows = 12;
    const size_t most = invocation.integer("--top", kUsualRows, 1);
    const ProfileRequest request{inputSpec(invocation),
                                 {std::from_range, invocation.options.words("--load-profile")},
                                 invocation.has("--optimize")};
    const Profile profile = profileModel(invocation.load(), request, {});
    printReport(profile.report);
    if (invocation.has("--json")) {
        std::cout << toText(asJson(profile));
        return 0;
    }
    const ModelIndex& index = profile.snapshot->index();
    std::vector<Line> nodes;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const Node& node = *index.node(ref).node;
        if (!node.is("Constant") && !index.scope(index.node(ref).scope).function)
            nodes.push_back({printable(nodeLabel(node)), printable(node.op), profile.nodes[ref]});
    }
    const bool hasOwnValues = profile.total.ownValue.has_value();
    std::cout << summarise(profile) << '\n'
              << formatTable("Node", nodes, most, hasOwnValues)
              << formatTable("Layer", layerLines(profile), most, hasOwnValues);
    return 0;
}

}  // namespace

Command profileCommand() {
    using enum Parameter::Kind;
    Command command{
        .name = "profile",
        .help = "Tell the parameters, multiply-accumulates, memory and time of each node and layer",
        .options = {{"--load-profile", List, "F.json",
                     "Take the times from ONNX Runtime's or trtexec's profile, or values of your own, and "
                     "run nothing"},
                    {"--optimize", Switch, "", "Time the nodes after ONNX Runtime's fusions"},
                    {"--top", Word, "N", "How many nodes and layers to list (default 12)"},
                    {"--json", Switch, "", "Print JSON, with all of them"}},
        .run = profile};
    command.options.append_range(inputFlags());
    return command;
}

}  // namespace scalpel
