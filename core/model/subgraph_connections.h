#pragma once

#include "core/model/index.h"

namespace scalpel {

// Where a value is read: by a node, or as an output of a graph.
struct Read {
    ValueRef value = kNone;
    NodeRef reader = kNone;
    int32_t slot = 0;
    ScopeRef outputOf = kNone;
};

// A way into or out of a subgraph or function. Whatever is read at one end may be any value at the other, so
// all have the same type.
struct SubgraphConnection {
    std::vector<Read> reads;
    std::vector<ValueRef> results;
};

// Those of If, Loop, Scan and function calls.
std::vector<SubgraphConnection> findSubgraphConnections(const ModelIndex& index);

}  // namespace scalpel
