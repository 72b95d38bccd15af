#include <algorithm>
#include <numeric>

#include "core/edit/simplify/rules.h"

namespace scalpel {
namespace {

struct Slicing {
    Integers starts;
    Integers ends;
    Integers axes;  // Counted from the front.
    Integers steps;
};

// Nothing unless all operands are constant.
std::optional<Slicing> slicingOf(const Rewriter& at, const IndexedNode& slice, int64_t rank) {
    const auto starts = at.integers(slice, 1, "starts");
    const auto ends = at.integers(slice, 2, "ends");
    const auto axes = at.integers(slice, 3, "axes");
    const auto steps = at.integers(slice, 4, "steps");
    if (!starts || !ends || !axes || !steps) return std::nullopt;
    Slicing slicing{*starts, *ends, *axes, *steps};
    if (axes->empty()) {
        slicing.axes.resize(starts->size());
        std::ranges::iota(slicing.axes, 0);
    }
    if (steps->empty()) slicing.steps.assign(starts->size(), 1);
    for (int64_t& axis : slicing.axes) {
        if (axis < 0) axis += rank;
    }
    return slicing;
}

Integers joined(Integers first, const Integers& second) {
    first.append_range(second);
    return first;
}

}  // namespace

// Two Slices with constant operands, on different axes, are one.
bool mergeSlices(Rewriter& at) {
    static const Pattern kSlices("(x, starts) => (y) { between = Slice(x, starts)  y = Slice(between) }",
                                 {.isLoose = true});
    return at.match(kSlices, [&](const PatternMatch& found) {
        const Exprs* dims = at.dims(found.value("x"));
        if (!dims) return false;
        const auto first = slicingOf(at, found.producer("between"), std::ssize(*dims));
        const auto second = slicingOf(at, at.entry(), std::ssize(*dims));
        if (!first || !second) return false;
        const bool sharesAxis = std::ranges::find_first_of(first->axes, second->axes) != first->axes.end();
        if (sharesAxis) return false;

        Node slice = at.node();
        slice.inputs = {found.name("x")};
        Builder builder = at.builder();
        builder.setIntegers(slice, "starts", joined(first->starts, second->starts));
        builder.setIntegers(slice, "ends", joined(first->ends, second->ends));
        builder.setIntegers(slice, "axes", joined(first->axes, second->axes));
        builder.setIntegers(slice, "steps", joined(first->steps, second->steps));
        return at.replaceBy(slice);
    });
}

}  // namespace scalpel
