#pragma once

#include "core/analysis/shapes/fact.h"

// Where each element of a small result comes from. Shape inference and the search for unbounded sizes both
// follow elements through these maps.

namespace scalpel {

struct Origin {
    size_t slot = 0;
    size_t element = 0;
};

// For the operators that only move elements: Gather, Slice, Concat, Transpose, Reshape and the like. Nothing
// for other operators, or if the shapes or indices are not known.
std::optional<std::vector<Origin>> traceMovement(const Operands& in, size_t output, const Fact& result);

// For each element of `result`, the element of `operand` that broadcasting pairs with it.
std::optional<std::vector<size_t>> traceBroadcast(const Fact& operand, const Fact& result);

}  // namespace scalpel
