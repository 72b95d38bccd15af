#pragma once

#include <set>

#include "core/edit/declaration.h"

namespace scalpel {

// What the user wants left in FP32.
struct Exclusions {
    StringList excludedOps;
    StringList excludedNodes;
    std::vector<ValueRef> excludedTensors;
};

template <class Settings>
Declaration<Settings>& declareExclusions(Declaration<Settings>& declaration) {
    return declaration.list(&Exclusions::excludedOps, {"exclude_ops", "Keep these operators in FP32", "OP"})
        .list(&Exclusions::excludedNodes,
              {"exclude_nodes", "Keep the nodes with these names in FP32; * stands for any text", "PATTERN"})
        .tensors(&Exclusions::excludedTensors,
                 {"exclude_tensors", "Keep the nodes that make these tensors in FP32"});
}

// With all that is inside them. It warns of a name that matches nothing.
std::set<NodeRef> findExcluded(Draft& draft, const Exclusions& exclusions);

}  // namespace scalpel
