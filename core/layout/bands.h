#pragma once

#include "core/layout/dot.h"
#include "core/layout/grid.h"

namespace scalpel::layout {

// What one run of Graphviz places. Its request lists the cells, then the entries, then a port for each exit.
struct Piece {
    std::vector<int> cells;
    std::vector<int> entries;  // The cells above the band that lead into it, from left to right.
    DotRequest request;
};

// Some consecutive rows. Only a very wide band has several pieces, which then stand side by side.
struct Band {
    int firstRow = 0;
    int endRow = 0;
    std::vector<Piece> pieces;
};

std::vector<Band> cutIntoBands(const Grid& grid);

// Gives the band's cells their x, given those of the bands above it and the middles from each piece's
// request.
void placeBand(Grid& grid, const Band& band, std::span<const std::vector<int32_t>> middles);

// The nodes of each row side by side, for when Graphviz has failed.
std::vector<int32_t> plainMiddles(const DotRequest& request);

}  // namespace scalpel::layout
