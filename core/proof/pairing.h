#pragma once

#include <map>

#include "core/analysis/snapshot.h"

namespace scalpel {

// What in a later model is the same as in a reference, and so may be compared with it.
struct Pairing {
    std::vector<ValueRef> values;  // For each value of the later model, the reference's or kNone.
    std::vector<NodeRef> nodes;    // Likewise.
    // The reference's inputs that the later model has built in, with their values.
    std::map<ValueRef, TensorPtr> frozen;
};

// Follows each tensor through the edits. `history` has every state, from the reference to the later model.
Pairing pairByHistory(const ModelIndex& reference, const ModelIndex& later,
                      std::span<const ModelPtr> history);

// For models whose history is unknown: by their names, their wiring and their shapes.
Pairing pairByLikeness(const Snapshot& reference, const Snapshot& later, const Progress& progress);

}  // namespace scalpel
