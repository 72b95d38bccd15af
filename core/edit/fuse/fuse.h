#pragma once

#include "core/analysis/snapshot.h"

namespace scalpel {

struct FusionCount {
    std::string op;
    size_t count = 0;
    int64_t opset = 0;  // The first that has the operator.
};

// What the edit would find, for each operator that it knows.
std::vector<FusionCount> countFusions(const SnapshotPtr& snapshot, const Progress& progress);

}  // namespace scalpel
