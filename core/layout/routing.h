#pragma once

#include "core/layout/grid.h"

namespace scalpel::layout {

// Stacks the rows and draws the lines: straight down within a row, and curved in the gap between two.
Geometry route(const Problem& problem, const Grid& grid);

}  // namespace scalpel::layout
