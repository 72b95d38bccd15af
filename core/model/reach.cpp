#include "core/model/reach.h"

#include <unordered_set>

namespace scalpel {

NodeRef readerInScope(const ModelIndex& index, ValueRef value, const Use& use) {
    NodeRef reader = use.reader;
    while (index.node(reader).scope != index.value(value).scope)
        reader = index.scope(index.node(reader).scope).owner;
    return reader;
}

bool hidesOuterValue(const ModelIndex& index, ValueRef value) {
    const Scope& scope = index.scope(index.value(value).scope);
    const ValueRef outer = index.lookUp(scope.parent, index.value(value).name);
    return outer != kNone && index.value(outer).isDefined() &&
           index.value(outer).producer < readerInScope(index, outer, {scope.owner});
}

std::vector<bool> findDownstream(const ModelIndex& index, std::vector<ValueRef> open) {
    std::vector<bool> isReached(index.nodes().size());
    while (!open.empty()) {
        const ValueRef value = open.back();
        open.pop_back();
        if (value == kNone) continue;
        for (const Use& use : index.value(value).uses) {
            const NodeRef reader = readerInScope(index, value, use);
            if (!isReached[reader]) open.append_range(index.node(reader).outputs);
            isReached[reader] = true;
        }
    }
    return isReached;
}

std::vector<bool> findUpstream(const ModelIndex& index, ScopeRef scope, std::vector<ValueRef> open,
                               std::span<const ValueRef> stops) {
    const std::unordered_set<ValueRef> ends(stops.begin(), stops.end());
    std::vector<bool> isReached(index.nodes().size());
    while (!open.empty()) {
        const ValueRef value = open.back();
        open.pop_back();
        if (value == kNone || ends.contains(value) || index.value(value).scope != scope) continue;
        const NodeRef producer = index.value(value).producer;
        if (producer == kNone || isReached[producer]) continue;
        isReached[producer] = true;
        open.append_range(index.node(producer).inputs);
        open.append_range(index.node(producer).captures);
    }
    return isReached;
}

}  // namespace scalpel
