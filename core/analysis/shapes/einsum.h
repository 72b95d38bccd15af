#pragma once

#include "core/analysis/shapes/value_rules.h"

namespace scalpel {

// For each axis of an Einsum's result, the sizes that the operands have for its index. Nothing if an
// operand's rank is unknown, or does not fit the equation.
std::optional<std::vector<Exprs>> einsumResultSizes(const Operands& in);

}  // namespace scalpel
