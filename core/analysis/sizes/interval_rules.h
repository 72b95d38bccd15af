#pragma once

#include "core/analysis/shapes/fact.h"
#include "core/analysis/sizes/interval.h"

namespace scalpel {

struct IntervalOperands {
    const Operands& in;
    std::span<const Intervals* const> intervals;  // Null where an optional is left out.
    std::string_view op;                          // The node's, unless it spells out a Min or Max.
};

// The values that an output of a node without subgraphs can take. An operator that has no rule can make
// anything of run-time data.
Intervals inferIntervals(const IntervalOperands& operands, size_t output, const Fact& result);

Intervals constantIntervals(const Tensor& tensor);

// Anything that the type holds. Only the types of a byte or less count as a cap.
Interval anyValue(ElementType element, Trail trail);

// Whether a Min with this number leaves every value of the type as it is.
bool isNoCap(long double limit, ElementType element);

}  // namespace scalpel
