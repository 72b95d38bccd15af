#include "core/layout/bands.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

namespace scalpel::layout {
namespace {

// A band's load counts a box as 1 and a passing line as a quarter.
constexpr double kLightestBand = 70;
constexpr double kHeaviestBand = 190;
constexpr size_t kWidestSeam = 150;
constexpr int kTallestWideBand = 24;
constexpr size_t kLargestPiece = 1200;
constexpr size_t kStripSize = 200;
constexpr size_t kHubDegree = 16;

double loadOf(const Grid& grid, int row) {
    double load = 0;
    for (const int cell : grid.rows[row]) load += grid.cells[cell].kind == Cell::Kind::Dummy ? 0.25 : 1;
    return load;
}

// The cells of a row that lead to the next, oldest net first. Both bands at a seam keep this order, so
// neither has to wait for the other.
std::vector<int> exitsOf(const Grid& grid, int row) {
    if (row < 0) return {};
    std::vector<int> exits(std::from_range, grid.rows[row]);
    std::erase_if(exits, [&](int cell) { return grid.edgesOut[cell].empty(); });
    std::ranges::sort(exits, {}, [&](int cell) { return std::pair(grid.cells[cell].originRow, cell); });
    return exits;
}

int chooseEnd(const Grid& grid, int firstRow) {
    const auto rowCount = static_cast<int>(grid.rows.size());
    double load = 0;
    int best = -1;
    size_t fewest = kWidestSeam;
    for (int row = firstRow; row < rowCount; ++row) {
        load += loadOf(grid, row);
        if (load > kHeaviestBand && best >= 0) return best;
        if (load < kLightestBand) continue;
        const size_t crossing =
            std::ranges::count_if(grid.rows[row], [&](int cell) { return !grid.edgesOut[cell].empty(); });
        if (crossing <= fewest) {
            fewest = crossing;
            best = row + 1;
        }
        if (best < 0 && row - firstRow >= kTallestWideBand) return row + 1;
    }
    return rowCount;
}

// Straight lines matter most where they are long, and then along a chain of boxes.
int32_t weightOf(const Grid& grid, const Edge& edge) {
    const Cell& from = grid.cells[edge.from];
    const Cell& to = grid.cells[edge.to];
    const bool fromPasses = from.kind == Cell::Kind::Dummy;
    const bool toPasses = to.kind == Cell::Kind::Dummy;
    if (fromPasses || toPasses) return fromPasses && toPasses ? 12 : 1;
    if (from.size.isSpine && to.size.isSpine) return 60;
    if (grid.edgesIn[edge.from].empty() || grid.edgesOut[edge.to].empty()) return 2;
    return grid.edgesOut[edge.from].size() == 1 && grid.edgesIn[edge.to].size() == 1 ? 6 : 3;
}

// `local` is by cell, and is all -1 before and after.
Piece makePiece(const Grid& grid, int firstRow, std::vector<int> cells, std::vector<int> entries,
                std::span<const int> exits, std::vector<int32_t>& local) {
    Piece piece{std::move(cells), std::move(entries)};
    auto& [nodes, edges] = piece.request;
    nodes.reserve(piece.cells.size() + piece.entries.size() + exits.size());
    edges.reserve(2 * nodes.capacity());
    const auto addNode = [&](const Cell& cell, int row) {
        nodes.push_back(
            {row - firstRow, static_cast<int32_t>(std::ceil(cell.size.width + 2 * marginOf(cell)))});
        return static_cast<int32_t>(nodes.size()) - 1;
    };
    for (const int cell : piece.cells) local[cell] = addNode(grid.cells[cell], grid.cells[cell].row);
    for (const int cell : piece.entries) {
        const int32_t port = local[cell] = addNode(grid.cells[cell], grid.cells[cell].row);
        if (cell != piece.entries.front()) edges.push_back({port - 1, port, 1});
    }
    for (const int cell : piece.cells) {
        for (const int edge : grid.edgesIn[cell]) {
            const int32_t from = local[grid.edges[edge].from];
            if (from >= 0) edges.push_back({from, local[cell], weightOf(grid, grid.edges[edge])});
        }
    }
    for (const int cell : exits) {
        const int32_t port = addNode(Cell(), grid.cells[cell].row + 1);
        edges.push_back({local[cell], port, 12});
        if (cell != exits.front()) edges.push_back({port - 1, port, 1});
    }
    for (const int cell : piece.cells) local[cell] = -1;
    for (const int cell : piece.entries) local[cell] = -1;
    return piece;
}

// Collects branches depth first, without crossing the hubs that join them all.
std::vector<std::vector<int>> cutIntoStrips(const Grid& grid, const Band& band, std::span<const int> cells) {
    std::vector<std::vector<int>> strips(1);
    std::unordered_map<int, bool> taken;
    for (const int start : cells) {
        if (strips.back().size() >= kStripSize) strips.emplace_back();
        for (std::vector<int> open = {start}; !open.empty();) {
            const int index = open.back();
            open.pop_back();
            const Cell& cell = grid.cells[index];
            const bool isHub = grid.edgesIn[index].size() + grid.edgesOut[index].size() > kHubDegree;
            if (cell.row < band.firstRow || cell.row >= band.endRow || std::exchange(taken[index], true))
                continue;
            if (strips.back().size() >= kLargestPiece / 2) strips.emplace_back();
            strips.back().push_back(index);
            if (isHub) continue;
            for (const int edge : grid.edgesIn[index]) open.push_back(grid.edges[edge].from);
            for (const int edge : grid.edgesOut[index]) open.push_back(grid.edges[edge].to);
        }
    }
    std::erase_if(strips, [](const std::vector<int>& strip) { return strip.empty(); });
    return strips;
}

void fillBand(const Grid& grid, Band& band, std::vector<int32_t>& local) {
    std::vector<int> cells;
    for (int row = band.firstRow; row < band.endRow; ++row) cells.append_range(grid.rows[row]);
    std::vector<int> entries = exitsOf(grid, band.firstRow - 1);
    const std::vector<int> exits = exitsOf(grid, band.endRow - 1);
    if (cells.size() <= kLargestPiece && std::max(entries.size(), exits.size()) <= kWidestSeam) {
        band.pieces.push_back(
            makePiece(grid, band.firstRow, std::move(cells), std::move(entries), exits, local));
        return;
    }
    for (std::vector<int>& strip : cutIntoStrips(grid, band, cells))
        band.pieces.push_back(makePiece(grid, band.firstRow, std::move(strip), {}, {}, local));
}

std::pair<double, double> extentOf(const Grid& grid, std::span<const int> cells) {
    double left = INFINITY;
    double right = -INFINITY;
    for (const int index : cells) {
        const Cell& cell = grid.cells[index];
        left = std::min(left, cell.x - cell.size.width / 2 - marginOf(cell));
        right = std::max(right, cell.x + cell.size.width / 2 + marginOf(cell));
    }
    return {left, right};
}

// Lines up a band with the one above, but does not let a tall graph wander off to one side.
double shiftOf(const Grid& grid, const Piece& piece, std::span<const int32_t> middles) {
    constexpr double kFreeDrift = 150;
    constexpr double kLargestJog = 260;
    double centring = 0;
    for (const int cell : piece.cells)
        centring -= grid.cells[cell].x / static_cast<double>(piece.cells.size());
    std::vector<double> shifts;
    shifts.reserve(piece.entries.size());
    for (size_t i = 0; i < piece.entries.size(); ++i)
        shifts.push_back(grid.cells[piece.entries[i]].x - middles[piece.cells.size() + i]);
    if (shifts.empty()) return std::round(centring);
    std::ranges::sort(shifts);
    const double aligned = shifts[shifts.size() / 2];
    if (std::abs(centring - aligned) < kFreeDrift) return aligned;
    return std::round(std::clamp(centring, aligned - kLargestJog, aligned + kLargestJog));
}

// Graphviz leaves no overlap in a row that it has seen whole. This makes sure of it for all others.
void separate(Grid& grid, std::vector<int>& row) {
    std::ranges::sort(row, {}, [&](int cell) { return std::pair(grid.cells[cell].x, cell); });
    for (size_t i = 1; i < row.size(); ++i) {
        const Cell& left = grid.cells[row[i - 1]];
        Cell& right = grid.cells[row[i]];
        const double least =
            left.x + (left.size.width + right.size.width) / 2 + marginOf(left) + marginOf(right);
        if (right.x < least - 3) right.x = std::ceil(least);
    }
}

}  // namespace

std::vector<Band> cutIntoBands(const Grid& grid) {
    std::vector<Band> bands;
    std::vector<int32_t> local(grid.cells.size(), -1);
    for (int row = 0; std::cmp_less(row, grid.rows.size()); row = bands.back().endRow) {
        fillBand(grid, bands.emplace_back(row, chooseEnd(grid, row)), local);
    }
    return bands;
}

void placeBand(Grid& grid, const Band& band, std::span<const std::vector<int32_t>> middles) {
    const auto move = [&](const Piece& piece, double shift) {
        for (const int cell : piece.cells) grid.cells[cell].x += shift;
    };
    double end = 0;
    for (const auto [piece, xs] : std::views::zip(band.pieces, middles)) {
        for (size_t i = 0; i < piece.cells.size(); ++i) grid.cells[piece.cells[i]].x = xs[i];
        const auto [left, right] = extentOf(grid, piece.cells);
        move(piece, band.pieces.size() == 1 ? shiftOf(grid, piece, xs) : std::round(end - left));
        end += right - left;
    }
    for (const Piece& piece : band.pieces) move(piece, band.pieces.size() == 1 ? 0 : -std::round(end / 2));
    std::vector<int> cells;
    for (int row = band.firstRow; row < band.endRow; ++row) {
        if (band.pieces.size() > 1 && grid.rows[row].size() == 1) grid.cells[grid.rows[row].front()].x = 0;
        cells.assign_range(grid.rows[row]);
        separate(grid, cells);
    }
}

std::vector<int32_t> plainMiddles(const DotRequest& request) {
    std::map<int32_t, int32_t> ends;
    std::vector<int32_t> middles;
    middles.reserve(request.nodes.size());
    for (const auto [row, width] : request.nodes) middles.push_back((ends[row] += width) - width / 2);
    for (size_t i = 0; i < middles.size(); ++i) middles[i] -= ends[request.nodes[i].row] / 2;
    return middles;
}

}  // namespace scalpel::layout
