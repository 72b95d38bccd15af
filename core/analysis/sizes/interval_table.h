#pragma once

#include <algorithm>
#include <span>

#include "core/analysis/sizes/interval.h"
#include "core/model/index.h"

namespace scalpel {

// The intervals of each value of a model, in one block. They start empty.
class IntervalTable {
public:
    IntervalTable() = default;
    explicit IntervalTable(size_t valueCount) : places_(valueCount) {}

    size_t size() const { return places_.size(); }
    Intervals operator[](ValueRef value) const { return {std::from_range, view(value)}; }

    // Until the next set().
    std::span<const Interval> view(ValueRef value) const {
        return std::span(all_).subspan(places_[value].start, places_[value].count);
    }

    void set(ValueRef value, std::span<const Interval> intervals) {
        Place& place = places_[value];
        if (intervals.size() > place.room) {
            place.start = static_cast<uint32_t>(all_.size());
            place.room = static_cast<uint32_t>(intervals.size());
            all_.resize(all_.size() + place.room);
        }
        place.count = static_cast<uint32_t>(intervals.size());
        std::ranges::copy(intervals, all_.begin() + place.start);
    }

private:
    struct Place {
        uint32_t start = 0;
        uint32_t count = 0;
        uint32_t room = 0;
    };

    std::vector<Place> places_;  // By ValueRef.
    std::vector<Interval> all_;
};

}  // namespace scalpel
