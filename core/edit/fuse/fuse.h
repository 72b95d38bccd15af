#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

struct FusionCount {
    std::string op;
    size_t count = 0;
    int64_t opset = 0;  // The first that has the operator.
};

// As the edit does with these names, but it says nothing if there is nothing to fuse.
void fuseOperators(Draft& draft, const StringList& operators);

// What the edit would find, for each operator that it knows.
std::vector<FusionCount> countFusions(const SnapshotPtr& snapshot, const Progress& progress);

}  // namespace scalpel
