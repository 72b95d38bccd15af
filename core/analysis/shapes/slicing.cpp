#include "core/analysis/shapes/slicing.h"

#include <numeric>

namespace scalpel {
namespace {

// Exporters write "to the end" as a number at least this large.
constexpr int64_t kFarAway = 1'000'000'000;

// An index counted from either end, as a position in [low, high].
std::optional<Expr> position(const Expr& index, const Expr& size, const Expr& low, const Expr& high) {
    const int64_t farAway = std::max(kFarAway, size.number().value_or(0));
    if (isAtLeast(index, farAway)) return high;
    if (isAtLeast(-farAway - 1, index)) return low;
    if (isAtLeast(index, 0)) return index == 0 && low == 0 ? index : minimum(index, high);
    if (isAtLeast(-1, index)) return maximum(index + size, low);
    return std::nullopt;
}

AxisSlice sliceAxis(const Expr& size, const Expr& start, const Expr& end, int64_t step) {
    const bool forward = step > 0;
    const Expr high = forward ? size : size - 1;
    const auto first = position(start, size, 0, high);
    const auto last = position(end, size, forward ? 0 : -1, high);
    // Going backwards, ONNX Runtime reads these two ends as "to the start", and ONNX's text as "to the end".
    const bool isDisputed = !forward && (end == INT32_MAX || end == INT64_MAX);
    if (!first || !last || isDisputed) return {.step = step};
    if (size == 0) return {0, step, size};
    const Expr distance = forward ? *last - *first : *first - *last;
    const int64_t stride = std::abs(std::clamp(step, -kFarAway, kFarAway));
    return {*first, step, ceilDivide(maximum(distance, 0), stride)};
}

}  // namespace

std::optional<std::vector<AxisSlice>> resolveSlice(const Operands& in) {
    const Exprs* dims = in.dims(0);
    const auto starts = in.list(1, "starts");
    const auto ends = in.list(2, "ends");
    auto axes = in.integers(3, "axes");
    auto steps = in.integers(4, "steps");
    if (!dims || !starts || !ends || !axes || !steps) return std::nullopt;
    if (axes->empty()) {
        axes->resize(starts->size());
        std::ranges::iota(*axes, 0);
    }
    if (steps->empty()) steps->assign(starts->size(), 1);
    if (ends->size() != starts->size() || axes->size() != starts->size() || steps->size() != starts->size()) {
        return std::nullopt;
    }

    std::vector<AxisSlice> slices;
    for (const Expr& dim : *dims) slices.push_back({0, 1, dim});
    for (size_t i = 0; i < axes->size(); ++i) {
        const auto axis = normaliseAxis((*axes)[i], dims->size());
        if (!axis || (*steps)[i] == 0) return std::nullopt;
        slices[*axis] = sliceAxis((*dims)[*axis], (*starts)[i], (*ends)[i], (*steps)[i]);
    }
    return slices;
}

}  // namespace scalpel
