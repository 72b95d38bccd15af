#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// The most that one fold may add to a model, whatever its size threshold.
inline constexpr uint64_t kLargestFoldGrowth = 2ULL << 30;

// Nothing if it depends on the inputs.
std::optional<uint64_t> knownBytes(const Fact& fact);

bool isRandom(const Shapes& shapes, const IndexedNode& entry);

// Why a node must stay even if all its inputs are constant, as a clause such as "it is random".
std::optional<std::string> obstacleToFolding(const Shapes& shapes, NodeRef node);

// For the user, as a sentence: why folding leaves this node, or that it does not.
std::string explainFolding(const Shapes& shapes, NodeRef node);

}  // namespace scalpel
