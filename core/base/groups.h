#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace scalpel {

// A list for each of the numbers below a count. They share one block, where a vector of vectors would
// allocate for each.
template <class Item>
class Groups {
public:
    Groups() = default;

    // `forEach` is called twice with a function of a group and an item, and must name the same both times.
    template <class ForEach>
    Groups(size_t count, const ForEach& forEach) : starts_(count + 2) {
        forEach([&](size_t group, const Item& /*item*/) { ++starts_[group + 2]; });
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        items_.resize(starts_.back());
        forEach([&](size_t group, const Item& item) { items_[starts_[group + 1]++] = item; });
        starts_.pop_back();
    }

    size_t size() const { return starts_.size() - 1; }
    std::span<const Item> operator[](size_t group) const {
        return {items_.data() + starts_[group], items_.data() + starts_[group + 1]};
    }

private:
    std::vector<uint32_t> starts_ = {0};
    std::vector<Item> items_;
};

}  // namespace scalpel
