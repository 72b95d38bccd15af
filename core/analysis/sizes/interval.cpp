#include "core/analysis/sizes/interval.h"

#include <algorithm>

namespace scalpel {
namespace {

double saturate(double x) {
    return std::isinf(x) ? x : std::clamp(x, -kLarge, kLarge);
}

double times(double a, double b) {
    return a == 0 || b == 0 ? 0 : saturate(saturate(a) * saturate(b));
}

}  // namespace

Trail blame(const Interval& a, const Interval& b) {
    const auto guilt = [](const Interval& x) {
        if (x.lacksCap()) return 3;
        if (x.lacksFloor()) return 2;
        return x.isRunTime() ? 1 : 0;
    };
    return guilt(b) > guilt(a) ? b.trail : a.trail;
}

Interval settle(Interval x) {
    if (std::isnan(x.low)) x.low = -kUncapped;
    if (std::isnan(x.high)) x.high = kUncapped;
    if (x.isRunTime()) return {saturate(x.low), saturate(x.high), x.trail};
    return x.low == x.high
               ? x
               : Interval{std::clamp(x.low, -kLarge, kLarge), std::clamp(x.high, -kLarge, kLarge)};
}

Interval hull(const Interval& a, const Interval& b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high), blame(a, b)};
}

Interval hull(const Intervals& all) {
    Interval result = all.empty() ? Interval{0, 0} : all.front();
    for (const Interval& x : all) result = hull(result, x);
    return result;
}

Intervals hull(const Intervals& a, const Intervals& b) {
    if (a.size() != b.size()) return {hull(hull(a), hull(b))};
    Intervals result(a.size());
    for (size_t i = 0; i < a.size(); ++i) result[i] = hull(a[i], b[i]);
    return result;
}

Interval negated(const Interval& x) {
    return {-x.high, -x.low, x.trail};
}

Interval absolute(const Interval& x) {
    return {std::max({0.0, x.low, -x.high}), std::max(-x.low, x.high), x.trail};
}

// A dimension that divides is not zero, but data may come as close to zero as it likes.
Interval reciprocal(const Interval& x) {
    if (x.low > 0 || x.high < 0) return settle({1 / x.high, 1 / x.low, x.trail});
    return settle({x.low == 0 ? 0 : -kUncapped, kUncapped, x.trail});
}

Interval sum(const Interval& a, const Interval& b) {
    return settle({a.low + b.low, a.high + b.high, blame(a, b)});
}

Interval product(const Interval& a, const Interval& b) {
    const auto [low, high] =
        std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
    return settle({low, high, blame(a, b)});
}

Interval lesser(const Interval& a, const Interval& b) {
    return {std::min(a.low, b.low), std::min(a.high, b.high), blame(a, b)};
}

Interval greater(const Interval& a, const Interval& b) {
    return {std::max(a.low, b.low), std::max(a.high, b.high), blame(a, b)};
}

}  // namespace scalpel
