#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// A model of one node without subgraphs, with the types that it has in place. Small constants come along.
Model isolateNode(const Shapes& shapes, NodeRef ref);

}  // namespace scalpel
