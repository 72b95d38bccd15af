#pragma once

#include "core/analysis/shapes/dim_rules.h"

namespace scalpel {

// Convolutions, their transposes and pools.
bool slidesWindow(std::string_view op);

// The spatial dimensions of such a node's result. ONNX's inference has the batch and the channels.
std::optional<MaybeExprs> windowedDims(const Operands& in, const Exprs& source);

}  // namespace scalpel
