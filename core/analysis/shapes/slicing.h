#pragma once

#include "core/analysis/shapes/fact.h"

namespace scalpel {

// What a Slice takes along one axis.
struct AxisSlice {
    Expr first;
    int64_t step = 1;
    std::optional<Expr> length;  // Nothing if it depends on an unknown sign, or on the runtime.
};

// One entry for each axis of the data. Nothing if the axes, the steps or the rank are not known.
std::optional<std::vector<AxisSlice>> resolveSlice(const Operands& in);

}  // namespace scalpel
