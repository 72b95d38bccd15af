#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// A model of one node without subgraphs, with the types that it has in place. Small constants come along.
Model isolateNode(const Shapes& shapes, NodeRef ref);

// What its tensors are called there.
std::string isolatedInput(size_t slot);
std::string isolatedOutput(size_t slot);

}  // namespace scalpel
