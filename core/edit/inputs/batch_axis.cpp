#include "core/edit/inputs/batch_axis.h"

#include <algorithm>

namespace scalpel {

bool holdsBatch(const Expr& dim) {
    return dim.text().contains(kBatchSymbol);
}

std::optional<size_t> findBatchAxis(const Shapes& shapes, ValueRef value) {
    const Exprs dims = value == kNone ? Exprs() : shapes.fact(value).dims.value_or(Exprs());
    const auto found = std::ranges::find_if(dims, holdsBatch);
    return found == dims.end() ? std::nullopt : std::optional<size_t>(found - dims.begin());
}

size_t findResultAxis(const Exprs& from, size_t axis, const Exprs& to, int64_t oldSize) {
    const Expr outer = std::ranges::fold_left(std::span(from).first(axis), Expr(1), std::multiplies());
    size_t first = 0;
    Expr passed = 1;
    while (first + 1 < to.size() && !isAtLeast(passed, outer) && isAtLeast(outer, passed * to[first]))
        passed = passed * to[first++];
    // The batch may be a dimension of its own among those that its source is split into.
    for (size_t i = first; i < to.size() && isAtLeast(outer * from[axis], passed);
         passed = passed * to[i++]) {
        if (to[i] == oldSize && (i + 1 < to.size() || i == first)) return i;
    }
    // A batch of 1 between two axes joins the outer one, unless the inner one is split into heads.
    const bool innerIsWhole = first + 1 == to.size() || std::ranges::equal(std::span(from).subspan(axis + 1),
                                                                           std::span(to).subspan(first));
    return from[axis] == 1 && first > 0 && innerIsWhole ? first - 1 : first;
}

}  // namespace scalpel
