#pragma once

#include "core/analysis/shapes/value_rules.h"

namespace scalpel {

// A rule gives this where runtimes, or ONNX's text and its inference, disagree. It overrules a number that
// the inference has.
inline constexpr int64_t kUncertainDim = -1;

// The dimensions of an output as formulas, where ONNX's inference can only give numbers or nothing. An entry
// is missing where the rule cannot tell.
std::optional<MaybeExprs> inferDims(const Operands& in, size_t output);

// Whether runtimes do not even agree on the number of dimensions.
bool hasDisputedRank(const Operands& in);

bool isBroadcasting(std::string_view op);

}  // namespace scalpel
