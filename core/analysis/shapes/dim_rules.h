#pragma once

#include "core/analysis/shapes/value_rules.h"

namespace scalpel {

// The dimensions of an output as formulas, where ONNX's inference can only give numbers or nothing. An entry
// is missing where the rule cannot tell.
std::optional<MaybeExprs> inferDims(const Operands& in, size_t output);

bool isBroadcasting(std::string_view op);

}  // namespace scalpel
