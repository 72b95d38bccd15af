#pragma once

#include "core/model/index.h"

namespace scalpel {

// Inputs or outputs that are numbered alike, such as those of a key-value cache, and share one pill.
class GatheredPills {
public:
    struct Group {
        std::string title;  // "past_key_values.* × 60"
        std::vector<ValueRef> values;
    };

    GatheredPills() = default;
    GatheredPills(const ModelIndex& index, std::span<const ValueRef> eligible);

    const Group* groupOf(ValueRef value) const;  // Null if it has a pill of its own.

private:
    std::vector<Group> groups_;
    std::unordered_map<ValueRef, size_t> byValue_;
};

}  // namespace scalpel
