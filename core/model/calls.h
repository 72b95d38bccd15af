#pragma once

#include "core/model/index.h"

namespace scalpel {

// Who calls which function, and so what a function's inputs and attributes stand for.
class Calls {
public:
    explicit Calls(const ModelIndex& index);

    // False in a function that the main graph never calls, directly or not.
    bool isReached(ScopeRef scope) const { return isReached_[outermost(scope)]; }

    // The nodes that hold this graph, or that call this function.
    std::vector<NodeRef> entrances(ScopeRef scope) const;

    // The value itself, or for a function's input, what the calls pass.
    std::vector<ValueRef> origins(ValueRef value) const;

    // The node's attribute, or for a reference, what the calls give. Null stands for none.
    std::vector<const Attribute*> attributes(NodeRef node, std::string_view name) const;

private:
    ScopeRef outermost(ScopeRef scope) const;

    const ModelIndex& index_;
    std::vector<std::vector<NodeRef>> callers_;  // By ScopeRef.
    std::vector<bool> isReached_;
};

}  // namespace scalpel
