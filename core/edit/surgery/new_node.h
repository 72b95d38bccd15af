#pragma once

#include "core/model/index.h"

namespace scalpel {

// What a node must read and make to stand in for these. The inputs of a single node are its own, slot by
// slot, and then what its subgraphs read from outside.
struct Boundary {
    std::vector<ValueRef> inputs;
    std::vector<ValueRef> outputs;
};

Boundary boundaryOf(const ModelIndex& index, std::span<const NodeRef> nodes);

}  // namespace scalpel
