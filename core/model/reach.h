#pragma once

#include "core/model/index.h"

// Walks within one graph. What a subgraph captures counts as read by the node that holds it.

namespace scalpel {

// The node of the value's own graph that this use belongs to.
NodeRef readerInScope(const ModelIndex& index, ValueRef value, const Use& use);

// Whether a graph around the value's own has defined the same name by the time that one runs.
bool hidesOuterValue(const ModelIndex& index, ValueRef value);

// By NodeRef: the nodes that depend on these values.
std::vector<bool> findDownstream(const ModelIndex& index, std::vector<ValueRef> open);

// By NodeRef: the nodes of `scope` that these values depend on, going no further than the values in `stops`.
std::vector<bool> findUpstream(const ModelIndex& index, ScopeRef scope, std::vector<ValueRef> open,
                               std::span<const ValueRef> stops = {});

}  // namespace scalpel
