#pragma once

#include "core/rewrite/pattern.h"

namespace scalpel {

// As in Pattern::match().
struct PatternQuery {
    const ModelIndex& pattern;
    std::span<const Pattern::Step> steps;
    PatternOptions options;
    const ModelIndex& index;
    NodeRef root;
    const Pattern::MayUse& mayUse;
    const Pattern::Accept& accept;
};

bool searchPattern(const PatternQuery& query);

bool isSameOperator(const Node& a, const Node& b);

}  // namespace scalpel
