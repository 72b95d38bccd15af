#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace scalpel {

// Stands for "finite, but the number depends on the input dimensions". Finite arithmetic saturates here, so
// only an infinity means that there is no cap.
inline constexpr double kLarge = 1e30;
inline constexpr double kUncapped = INFINITY;

// The last step of the path that a value has come from run-time data.
using Trail = int32_t;
inline constexpr Trail kNoTrail = -1;

// The values that one element can take.
struct Interval {
    double low = -kLarge;
    double high = kLarge;
    Trail trail = kNoTrail;

    bool operator==(const Interval&) const = default;
    bool isRunTime() const { return trail != kNoTrail; }
    bool lacksCap() const { return isRunTime() && high == kUncapped; }
    bool lacksFloor() const { return isRunTime() && low == -kUncapped; }
    bool isOpen() const { return lacksCap() || lacksFloor(); }
    bool contains(const Interval& other) const {
        return low <= other.low && high >= other.high && (isRunTime() || !other.isRunTime());
    }
};

// One interval for each element of a small tensor, or a single one for all elements.
using Intervals = std::vector<Interval>;

// The trail that best explains a result of both: the one that lacks a cap, if either does.
Trail blame(const Interval& a, const Interval& b);

// What does not come from run-time data is finite, whatever the arithmetic says.
Interval settle(Interval x);

Interval hull(const Interval& a, const Interval& b);
Interval hull(const Intervals& all);
Intervals hull(const Intervals& a, const Intervals& b);

Interval negated(const Interval& x);
Interval absolute(const Interval& x);
Interval reciprocal(const Interval& x);
Interval sum(const Interval& a, const Interval& b);
Interval product(const Interval& a, const Interval& b);
Interval lesser(const Interval& a, const Interval& b);
Interval greater(const Interval& a, const Interval& b);

}  // namespace scalpel
