#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// Stands for the batch while it is changed, even to a number, so that inference shows where the batch goes.
inline constexpr const char* kBatchSymbol = "scalpel_batch";

bool holdsBatch(const Expr& dim);

// The first axis whose size depends on kBatchSymbol.
std::optional<size_t> findBatchAxis(const Shapes& shapes, ValueRef value);

// Follows the batch through the flat order of the elements, in the shapes that a Reshape had at the old size.
size_t findResultAxis(const Exprs& from, size_t axis, const Exprs& to, int64_t oldSize);

}  // namespace scalpel
