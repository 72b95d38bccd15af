#pragma once

#include "core/analysis/shapes/shapes.h"
#include "core/analysis/sizes/interval_table.h"

namespace scalpel {

// The intervals of some values and of all that they are computed from, over all the calls and iterations that
// compute it.
struct ValueRanges {
    struct Step {
        ValueRef value = kNone;
        Trail previous = kNoTrail;
    };

    IntervalTable intervals;  // Empty for the others, and for what is never computed.
    std::vector<Step> steps;  // By Trail.

    // The tensors that a value has come through, its source first.
    std::vector<ValueRef> path(Trail trail) const;
};

struct EarlierRanges {
    const Shapes* shapes = nullptr;
    const ValueRanges* ranges = nullptr;
};

// A node keeps its `earlier` result if its inputs have not changed, and do not come from run-time data.
ValueRanges traceValueRanges(const Shapes& shapes, std::vector<ValueRef> wanted, const Progress& progress,
                             EarlierRanges earlier = {});

// Whether a Loop's trip count sets no limit, as exporters write a while loop.
bool hasNoTripLimit(const IndexedNode& loop, const IntervalTable& intervals);

}  // namespace scalpel
