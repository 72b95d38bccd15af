#pragma once

#include "core/layout/layout.h"

namespace scalpel::layout {

// The row of each box, from 0. Every link runs downward, except one in each cycle.
std::vector<int> rankBoxes(const Problem& problem);

// The links to draw as tags: those that run upward, and the longest, up to a tenth of all.
std::vector<bool> chooseTags(const Problem& problem, std::span<const int> rows);

}  // namespace scalpel::layout
