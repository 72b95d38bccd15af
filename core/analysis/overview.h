#pragma once

#include "core/analysis/shapes/shapes.h"

namespace scalpel {

// A model in a few numbers, none of which takes a run.
struct Overview {
    uint64_t parameters = 0;
    std::vector<std::pair<ElementType, uint64_t>> weightBytes;  // The largest first.
    uint64_t macs = 0;
    bool lacksMacs = false;  // Of nodes whose shapes are not known, or that are in a subgraph or a function.
    std::map<std::string, int64_t> sizes;  // Those of the given ones that the multiply-accumulates depend on.
};

Overview makeOverview(const Shapes& shapes, const std::map<std::string, int64_t>& sizes);

// By their names with a domain, the commonest first.
std::vector<std::pair<std::string, size_t>> countOperators(const ModelIndex& index);

}  // namespace scalpel
