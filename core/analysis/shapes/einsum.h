#pragma once

#include "core/analysis/shapes/value_rules.h"

namespace scalpel {

// A letter's code, or for the axes of an ellipsis -1, -2 and so on from the last.
using EinsumLabel = int;

struct EinsumEquation {
    std::vector<std::vector<EinsumLabel>> operands;
    std::vector<EinsumLabel> result;
};

// Nothing if it does not fit operands of these ranks.
std::optional<EinsumEquation> parseEinsum(std::string text, std::span<const size_t> ranks);

// For each axis of an Einsum's result, the sizes that the operands have for its index. Nothing if an
// operand's rank is unknown, or does not fit the equation.
std::optional<std::vector<Exprs>> einsumResultSizes(const Operands& in);

}  // namespace scalpel
