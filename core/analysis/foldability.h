#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// The most that one fold may add to a model, whatever its size threshold.
inline constexpr uint64_t kLargestFoldGrowth = 2ULL << 30;

// Nothing if it depends on the inputs.
std::optional<uint64_t> knownBytes(const Fact& fact);

bool isRandom(const Shapes& shapes, const IndexedNode& entry);
bool hasRandomNode(const Shapes& shapes);

// Why a node must stay even if all its inputs are constant, as a clause such as "it is random".
std::optional<std::string> obstacleToFolding(const Shapes& shapes, NodeRef node);

// By ValueRef: what is known before a run, as a weight or by folding.
std::vector<bool> findConstants(const Shapes& shapes);

// Whether the node only packs tensors into a sequence or an optional, which no initializer can hold.
bool makesContainer(const Shapes& shapes, NodeRef node);

// By NodeRef. A branch may not fit the model's shapes, as long as it is never taken and ONNX's inference
// cannot tell. These nodes keep it from telling, so they must stay as they are.
std::vector<bool> findNodesHidingMisfits(const Shapes& shapes);

// For the user, as a sentence: why folding leaves this node, or that it does not.
std::string explainFolding(const Shapes& shapes, NodeRef node);

}  // namespace scalpel
