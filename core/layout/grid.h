#pragma once

#include "core/base/groups.h"
#include "core/layout/layout.h"

// The problem in rows, where every connection joins one row to the next. A line that passes a row has a thin
// cell of its own there, and so it can never run through a box.

namespace scalpel::layout {

struct Cell {
    enum class Kind : uint8_t { Box, Tag, Dummy };

    Kind kind = Kind::Dummy;
    int index = 0;  // Of the box, the tag, or the passing net.
    int row = 0;
    Box size;
    int originRow = 0;  // Where a passing net started.
    double x = 0;       // The middle.
};

struct Edge {
    int from = 0;
    int to = 0;
    int net = 0;
    int link = -1;  // That ends with this edge.
};

struct Grid {
    std::vector<Cell> cells;  // The boxes first, in their order.
    std::vector<Edge> edges;
    Groups<int> edgesIn;  // These two are by cell.
    Groups<int> edgesOut;
    Groups<int> rows;  // Their cells, in the order of their numbers.
    std::vector<Tag> tags;
    std::vector<bool> isTagged;
};

Grid buildGrid(const Problem& problem);

// The room that two neighbours in a row leave between them is the sum of their margins.
double marginOf(const Cell& cell);

}  // namespace scalpel::layout
