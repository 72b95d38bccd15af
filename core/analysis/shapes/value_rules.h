#pragma once

#include "core/analysis/shapes/fact.h"

namespace scalpel {

using MaybeExprs = std::vector<std::optional<Expr>>;

// The elements of a small whole-number result whose shape is known. Empty if there is no rule; an entry is
// missing where the rule cannot tell.
MaybeExprs inferValues(const Operands& in, size_t output, const Fact& result);

}  // namespace scalpel
