#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

bool isRandom(const Shapes& shapes, const IndexedNode& entry);

// Why a node must stay even if all its inputs are constant, as a clause such as "it is random".
std::optional<std::string> obstacleToFolding(const Shapes& shapes, NodeRef node);

// For the user, as a sentence: why folding leaves this node, or that it does not.
std::string explainFolding(const Shapes& shapes, NodeRef node);

}  // namespace scalpel
