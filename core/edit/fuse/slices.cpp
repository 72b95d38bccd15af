#include "core/edit/fuse/slices.h"

#include <algorithm>
#include <numeric>

namespace scalpel {
namespace {

using Ranges = std::map<int64_t, AxisRange>;

// Nothing if a limit counts from an end that is not known.
std::optional<AxisRange> rangeWithin(const Expr& size, int64_t start, int64_t end, int64_t step) {
    const std::optional<int64_t> length = size.number();
    if (step < 1 || (!length && (start < 0 || end < 0))) return std::nullopt;
    if (start < 0) start = std::max<int64_t>(start + length.value_or(0), 0);
    if (end < 0) end += length.value_or(0);
    const bool runsToEnd = end >= length.value_or(INT32_MAX);
    return AxisRange{start, runsToEnd ? std::nullopt : std::optional(end), step};
}

std::optional<Ranges> rangesOfSlice(const Fuser& f, const IndexedNode& slice, const Exprs& dims) {
    const auto starts = f.at.integers(slice, 1, "starts");
    const auto ends = f.at.integers(slice, 2, "ends");
    auto axes = f.at.integers(slice, 3, "axes");
    auto steps = f.at.integers(slice, 4, "steps");
    if (!starts || !ends || !axes || !steps) return std::nullopt;
    if (axes->empty()) {
        axes->resize(starts->size());
        std::ranges::iota(*axes, 0);
    }
    if (steps->empty()) steps->assign(starts->size(), 1);
    if (ends->size() != starts->size() || axes->size() != starts->size() || steps->size() != starts->size())
        return std::nullopt;
    Ranges ranges;
    for (size_t i = 0; i < starts->size(); ++i) {
        const auto axis = normaliseAxis((*axes)[i], dims.size());
        const auto range =
            axis ? rangeWithin(dims[*axis], (*starts)[i], (*ends)[i], (*steps)[i]) : std::nullopt;
        if (!range) return std::nullopt;
        if (range->start > 0 || range->end || range->step > 1) ranges[static_cast<int64_t>(*axis)] = *range;
    }
    return ranges;
}

std::optional<Ranges> rangesOfSplit(const Fuser& f, const IndexedNode& split, ValueRef part,
                                    const Exprs& dims) {
    const auto axis = normaliseAxis(split.node->integer("axis", 0), dims.size());
    int64_t start = 0;
    for (const ValueRef output : split.outputs) {
        const auto length = axis && f.at.dims(output) ? f.at.dims(output)->at(*axis).number() : std::nullopt;
        const auto range = length ? rangeWithin(dims[*axis], start, start + *length, 1) : std::nullopt;
        if (!range) break;
        if (output == part) return Ranges{{static_cast<int64_t>(*axis), *range}};
        start += *length;
    }
    return std::nullopt;
}

}  // namespace

Slicing slicingOf(const Fuser& f, ValueRef part) {
    const IndexedNode* cut = f.at.producer(part, {"Slice", "Split"});
    const Exprs* dims = cut ? f.at.dims(cut->input(0)) : nullptr;
    if (!dims) return {part};
    const std::optional<Ranges> ranges =
        cut->node->is("Slice") ? rangesOfSlice(f, *cut, *dims) : rangesOfSplit(f, *cut, part, *dims);
    if (!ranges) return {part};
    // Only what takes every n-th element is followed further. A half belongs to the tensor that it halves.
    const auto isStrided = [](const auto& entry) { return entry.second.step > 1; };
    Slicing earlier = slicingOf(f, cut->input(0));
    const auto isNewAxis = [&](const auto& entry) { return !earlier.ranges.contains(entry.first); };
    if (!std::ranges::all_of(earlier.ranges, isStrided) || !std::ranges::all_of(*ranges, isStrided) ||
        !std::ranges::all_of(*ranges, isNewAxis))
        return {cut->input(0), *ranges};
    earlier.ranges.insert(ranges->begin(), ranges->end());
    return earlier;
}

}  // namespace scalpel
