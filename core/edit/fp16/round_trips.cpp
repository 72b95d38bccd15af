#include <algorithm>
#include <ranges>

#include "core/edit/fp16/plan.h"

// A value that one FP32 node makes and another reads must not be rounded on the way, not even where a Reshape
// or a branch lies between them.

namespace scalpel {
namespace {

bool isHalfMover(const Unit& unit) {
    return unit.isHalf && !unit.computes;
}

// By unit: whether a mover passes on anything that was FP32, or nothing that was computed in FP16.
std::vector<bool> findCarriers(const PrecisionPlan& plan) {
    const std::span<const Unit> units = plan.units();
    std::vector<bool> hasFloat32(units.size());
    std::vector<bool> hasHalf(units.size());
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < units.size(); ++i) {
            if (!isHalfMover(units[i])) continue;
            for (const Read& read : units[i].reads) {
                if (plan.index().constant(read.value)) continue;
                const Unit* maker = plan.maker(read.value);
                const bool isMoved = maker && isHalfMover(*maker);
                const bool isHalf = isMoved ? hasHalf[maker - units.data()] : plan.isMadeHalf(read.value);
                const bool isFloat32 = isMoved ? hasFloat32[maker - units.data()] : !isHalf;
                changed |= (isHalf && !hasHalf[i]) || (isFloat32 && !hasFloat32[i]);
                hasHalf[i] = hasHalf[i] || isHalf;
                hasFloat32[i] = hasFloat32[i] || isFloat32;
            }
        }
    }
    for (size_t i = 0; i < units.size(); ++i) hasFloat32[i] = hasFloat32[i] || !hasHalf[i];
    return hasFloat32;
}

bool feedsFloat32(const PrecisionPlan& plan, const Unit& unit) {
    bool feedsHalf = false;
    for (const ValueRef result : unit.results) {
        for (const Read& read : plan.readsOf(result)) {
            const std::optional<bool> wantsHalf = plan.wantsHalf(read);
            if (wantsHalf == false) return true;
            feedsHalf |= wantsHalf.has_value();
        }
    }
    return !feedsHalf;
}

}  // namespace

void removeRoundTrips(PrecisionPlan& plan) {
    for (bool changed = true; changed;) {
        changed = false;
        const std::vector<bool> carries = findCarriers(plan);
        for (const Unit& unit : plan.units() | std::views::reverse) {
            if (!isHalfMover(unit) || !carries[&unit - plan.units().data()] || !feedsFloat32(plan, unit))
                continue;
            // A test of values that are mostly FP16 already may as well be FP16.
            const auto isHalf = [&](const Read& read) {
                return plan.isMadeHalf(read.value) && plan.maker(read.value)->computes;
            };
            if (unit.results.empty() && std::ranges::any_of(unit.reads, isHalf)) continue;
            plan.keep(&unit, "it only passes FP32 values on");
            changed = true;
        }
    }
}

}  // namespace scalpel
