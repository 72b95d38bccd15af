#pragma once

#include "core/analysis/snapshot.h"

namespace scalpel {

struct Change {
    enum class Kind : uint8_t { Added, Removed, Changed };

    Kind kind = Kind::Changed;
    std::string_view subject;  // "node", "weight", "input", "output" or "model".
    std::string name;
    std::string message;
    // Where to look in the later model. For a removed node that is a neighbour, if one is left.
    NodeRef node = kNone;
    ValueRef value = kNone;
};

std::string_view toString(Change::Kind kind);

// Names of inner tensors, nodes and weights do not count. Weights are compared byte for byte.
std::vector<Change> diffModels(const Snapshot& earlier, const Snapshot& later, const Progress& progress);

}  // namespace scalpel
