#include "core/model/calls.h"

#include <algorithm>
#include <set>

namespace scalpel {

Calls::Calls(const ModelIndex& index)
    : index_(index), callers_(index.scopes().size()), isReached_(index.scopes().size()) {
    isReached_[kMainScope] = true;
    for (std::vector<ScopeRef> open = {kMainScope}; !open.empty();) {
        const Scope& scope = index.scope(open.back());
        open.pop_back();
        for (const NodeRef ref : scope.nodes) {
            const IndexedNode& entry = index.node(ref);
            open.append_range(entry.bodies);
            if (entry.callee == kNone) continue;
            callers_[entry.callee].push_back(ref);
            if (!isReached_[entry.callee]) open.push_back(entry.callee);
            isReached_[entry.callee] = true;
        }
    }
}

ScopeRef Calls::outermost(ScopeRef scope) const {
    while (index_.scope(scope).owner != kNone) scope = index_.node(index_.scope(scope).owner).scope;
    return scope;
}

std::vector<NodeRef> Calls::entrances(ScopeRef scope) const {
    const NodeRef owner = index_.scope(scope).owner;
    return owner == kNone ? callers_[scope] : std::vector{owner};
}

std::vector<ValueRef> Calls::origins(ValueRef value) const {
    std::vector<ValueRef> found;
    std::set<ValueRef> seen;
    for (std::vector<ValueRef> open = {value}; !open.empty();) {
        const ValueRef next = open.back();
        open.pop_back();
        if (next == kNone || !seen.insert(next).second) continue;
        const ScopeRef scope = index_.value(next).scope;
        if (!index_.value(next).input || callers_[scope].empty()) {
            found.push_back(next);
            continue;
        }
        const std::vector<ValueRef>& inputs = index_.scope(scope).inputs;
        const size_t slot = std::ranges::find(inputs, next) - inputs.begin();
        for (const NodeRef caller : callers_[scope]) open.push_back(index_.node(caller).input(slot));
    }
    return found;
}

std::vector<const Attribute*> Calls::attributes(NodeRef node, std::string_view name) const {
    std::vector<const Attribute*> found;
    std::set<std::pair<NodeRef, std::string_view>> seen;
    for (std::vector open = {std::pair(node, name)}; !open.empty();) {
        const auto [ref, wanted] = open.back();
        open.pop_back();
        if (!seen.emplace(ref, wanted).second) continue;
        const IndexedNode& entry = index_.node(ref);
        const Attribute* attribute = entry.node->attribute(wanted);
        if (!attribute && entry.callee != kNone) {
            const std::vector<Attribute>& defaults = index_.scope(entry.callee).function->defaults;
            const auto preset = std::ranges::find(defaults, wanted, &Attribute::name);
            if (preset != defaults.end()) attribute = &*preset;
        }
        if (!attribute || attribute->reference.empty()) {
            found.push_back(attribute);
            continue;
        }
        for (const NodeRef caller : callers_[outermost(entry.scope)])
            open.emplace_back(caller, attribute->reference);
    }
    return found;
}

}  // namespace scalpel
