#include "core/edit/decompose/decompositions.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/edit/opset/conformance.h"

namespace scalpel::opset {
namespace {

const std::vector<Decomposition>& ownDecompositions() {
    static const std::vector<Decomposition> kAll = [] {
        std::vector<Decomposition> all;
        for (const auto family :
             {activationDecompositions, attentionDecompositions, einsumDecompositions,
              groupQueryDecompositions, matrixDecompositions, microsoftAttentionDecompositions,
              movementDecompositions, normalisationDecompositions, rotaryDecompositions})
            all.append_range(family());
        return all;
    }();
    return kAll;
}

const Decomposition* findOwn(const Node& node) {
    const auto found = std::ranges::find(ownDecompositions(), qualifiedName(node), &Decomposition::name);
    return found == ownDecompositions().end() ? nullptr : &*found;
}

}  // namespace

std::string qualifiedName(const Node& node) {
    return node.isStandard() ? node.op : formatted("{}.{}", node.domain, node.op);
}

bool canDecompose(const Node& node) {
    return findOwn(node) || (node.isStandard() && schemaAt(node, newestStandardOpset())->hasFunctionBody);
}

StringList decomposableOperators() {
    StringList names;
    for (const Decomposition& own : ownDecompositions()) names.emplace_back(own.name);
    for (const Node& node : listOperators(std::array{Opset{"", newestStandardOpset()}})) {
        if (!findOwn(node) && canDecompose(node)) names.push_back(node.op);
    }
    std::ranges::sort(names);
    return names;
}

void decomposeNode(Site& site) {
    if (site.input(0).empty() || site.node.outputs.empty()) fail("it lacks its input or its output");
    const std::string name = qualifiedName(site.node);
    const bool isOriginal = site.node.id == site.original().id;
    const Decomposition* own = findOwn(site.node);
    Writer writer(site);
    site.dissolveInto(own ? own->write(writer) : writeFunctionBody(writer));
    if (isOriginal) ++site.context().decomposed[name];
}

}  // namespace scalpel::opset
