#include "core/edit/rename_value.h"

#include <algorithm>

namespace scalpel {

void renameValue(Draft& draft, ValueRef ref, const std::string& name) {
    const ModelIndex& index = draft.index();
    const Value& value = index.value(ref);
    for (const Use& use : value.uses) draft.node(use.reader).inputs[use.slot] = name;
    if (value.producer != kNone) {
        const std::vector<ValueRef>& outputs = index.node(value.producer).outputs;
        draft.node(value.producer).outputs[std::ranges::find(outputs, ref) - outputs.begin()] = name;
    }
    // By position, so that two values can swap their names.
    for (ScopeRef scope = value.scope; scope < std::ssize(index.scopes()); ++scope) {
        if (index.lookUp(scope, value.name) != ref) continue;
        const Graph& graph = *index.scope(scope).graph;
        for (const auto list : {&Graph::inputs, &Graph::outputs, &Graph::valueInfos}) {
            for (size_t i = 0; i < (graph.*list).size(); ++i) {
                if ((graph.*list)[i].name == value.name) (draft.graph(scope).*list)[i].name = name;
            }
        }
    }
    const Graph& graph = *index.scope(value.scope).graph;
    if (value.initializer)
        draft.graph(value.scope).initializers[value.initializer - graph.initializers.data()] =
            withName(*value.initializer, name);
    if (value.sparse) {
        draft.graph(value.scope).sparseInitializers[value.sparse - graph.sparseInitializers.data()].values =
            withName(value.sparse->values, name);
    }
}

bool isDefinedInside(const ModelIndex& index, ScopeRef scope, std::string_view name) {
    for (ScopeRef inner = scope + 1; inner < std::ssize(index.scopes()); ++inner) {
        if (!index.scope(inner).names.contains(name)) continue;
        ScopeRef outer = inner;
        while (outer > scope) outer = index.scope(outer).parent;
        if (outer == scope) return true;
    }
    return false;
}

}  // namespace scalpel
