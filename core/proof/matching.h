#pragma once

#include "core/model/index.h"

namespace scalpel {

// For each node and value of one model, its counterpart in an earlier one, or kNone. Nodes are matched by
// what they are called, and the rest by their place in the graph. Constant nodes count as weights, not as
// nodes.
struct Matching {
    std::vector<NodeRef> nodes;
    std::vector<ValueRef> values;
};

Matching matchModels(const ModelIndex& earlier, const ModelIndex& later);

}  // namespace scalpel
