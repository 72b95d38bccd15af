#pragma once

#include "core/edit/edit.h"

namespace scalpel {

// The two edits that cut a model at these tensors of its main graph. The second takes them as inputs, with
// whichever of the model's own inputs it still needs.
std::array<Edit, 2> halvingEdits(const ModelIndex& index, std::span<const ValueRef> tensors);

// Keeps these nodes of one graph, with their weights and with what those are computed from.
Edit cutAround(const ModelIndex& index, std::span<const NodeRef> nodes);

}  // namespace scalpel
