#include <algorithm>

#include "core/edit/simplify/rules.h"
#include "core/rewrite/rewire.h"

namespace scalpel {

// An Identity that makes a graph's output goes when the node before it can make that output itself.
size_t dropOutputCopies(Draft& draft) {
    const ModelIndex& index = draft.index();
    std::unordered_set<ValueRef> taken;
    for (const Scope& scope : index.scopes()) {
        for (const ValueRef output : scope.outputs) {
            const Value& copy = index.value(output);
            if (copy.producer == kNone || !index.node(copy.producer).node->is("Identity")) continue;
            const ValueRef source = index.node(copy.producer).input(0);
            if (source == kNone || !canMakeOutput(index, source, output) || !taken.insert(source).second)
                continue;
            renameValue(draft, source, std::string(copy.name));
            draft.remove(copy.producer);
        }
    }
    // The output's own declaration is enough.
    for (const ValueRef source : taken) {
        const Value& value = index.value(source);
        if (!value.stored) continue;
        Graph& graph = draft.graph(value.scope);
        std::erase_if(graph.valueInfos, [&](const ValueInfo& info) {
            return !index.scope(value.scope).function &&
                   std::ranges::contains(graph.outputs, info.name, &ValueInfo::name);
        });
    }
    draft.commit();
    return taken.size();
}

}  // namespace scalpel
