#pragma once

#include "core/analysis/sizes/clamp.h"
#include "core/analysis/sizes/value_ranges.h"

namespace scalpel {

// For the panel, the reports and the command line alike.
inline constexpr std::string_view kBoundCaveat =
    "A bound is your promise about the largest real value. Past it, the results change or the run fails.";

// A tensor whose values set the size of another, and come from run-time data with no cap on the way.
struct UnboundedSize {
    ValueRef tensor = kNone;
    std::vector<Use> readers;    // The operators that it sizes.
    std::vector<ValueRef> path;  // From the source to the tensor.
    bool canBound = false;
    std::string obstacle;  // Why a Min does not help, or does not suffice.
};

struct Sizes {
    std::vector<UnboundedSize> unbounded;  // In the order of the graph.
    std::vector<Clamp> bounded;
    ValueRanges ranges;

    const UnboundedSize* find(ValueRef tensor) const;
    const Clamp* clampOn(ValueRef tensorOrResult) const;

    // The uses where a smaller value means a smaller result.
    std::vector<Use> sizeReaders(const Shapes& shapes, ValueRef tensor) const;
};

// Those of another state of the model, with the shapes that they were found from. Both may be null.
struct EarlierSizes {
    std::shared_ptr<const Shapes> shapes;
    std::shared_ptr<const Sizes> sizes;
};

Sizes findSizes(const Shapes& shapes, const Progress& progress, const EarlierSizes& earlier = {});

// "input 'tokens'", "the default of input 'pads'", "RandomNormal 'noise'"
std::string describeSource(const ModelIndex& index, ValueRef source);

// "Range, Expand ×2"
std::string describeReaders(const ModelIndex& index, std::span<const Use> readers);

}  // namespace scalpel
