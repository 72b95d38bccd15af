#include "core/layout/grid.h"

#include <algorithm>
#include <map>

#include "core/layout/ranking.h"

namespace scalpel::layout {
namespace {

class Builder {
public:
    explicit Builder(const Problem& problem)
        : problem_(problem), trunks_(problem.nets.size()), sourceTags_(problem.nets.size(), -1) {}

    Grid build() {
        const std::vector<int> rows = rankBoxes(problem_);
        grid_.isTagged = chooseTags(problem_, rows);
        grid_.cells.reserve(4 * problem_.boxes.size());
        // Row 0 is kept for the tags of boxes in the first row.
        for (int box = 0; box < std::ssize(rows); ++box)
            addCell({Cell::Kind::Box, box, rows[box] + 1, problem_.boxes[box]});
        for (int link = 0; link < std::ssize(problem_.links); ++link) {
            const auto [net, box] = problem_.links[link];
            addEdge({grid_.isTagged[link] ? tagAbove(net, box) : trunkAt(net, grid_.cells[box].row - 1), box,
                     net, link});
        }
        return std::move(grid_);
    }

private:
    int addCell(Cell cell) {
        if (cell.kind != Cell::Kind::Dummy) cell.originRow = cell.row;
        if (cell.row >= std::ssize(grid_.rows)) grid_.rows.resize(cell.row + 1);
        grid_.rows[cell.row].push_back(static_cast<int>(grid_.cells.size()));
        grid_.cells.push_back(std::move(cell));
        return static_cast<int>(grid_.cells.size()) - 1;
    }

    void addEdge(const Edge& edge) {
        grid_.cells[edge.from].edgesOut.push_back(static_cast<int>(grid_.edges.size()));
        grid_.cells[edge.to].edgesIn.push_back(static_cast<int>(grid_.edges.size()));
        grid_.edges.push_back(edge);
    }

    int addTag(int net, int reader, int row) {
        grid_.tags.push_back({.net = net, .reader = reader});
        const Box size{problem_.nets[net].tagWidth, kTagHeight, 0, kTagHeight};
        return addCell({Cell::Kind::Tag, static_cast<int>(grid_.tags.size()) - 1, row, size});
    }

    int tagAbove(int net, int reader) {
        const int source = problem_.nets[net].box;
        if (sourceTags_[net] < 0) {
            sourceTags_[net] = addTag(net, -1, grid_.cells[source].row + 1);
            addEdge({source, sourceTags_[net], net});
        }
        const auto [tag, isNew] = readerTags_.try_emplace({net, reader});
        if (isNew) tag->second = addTag(net, reader, grid_.cells[reader].row - 1);
        return tag->second;
    }

    // The cell that carries the net in that row.
    int trunkAt(int net, int row) {
        std::vector<int>& trunk = trunks_[net];
        if (trunk.empty()) trunk.push_back(problem_.nets[net].box);
        const int start = grid_.cells[trunk.front()].row;
        while (start + std::ssize(trunk) <= row) {
            const int cell =
                addCell({.index = net, .row = start + static_cast<int>(trunk.size()), .originRow = start});
            addEdge({trunk.back(), cell, net});
            trunk.push_back(cell);
        }
        return trunk[row - start];
    }

    const Problem& problem_;
    Grid grid_;
    std::vector<std::vector<int>> trunks_;
    std::vector<int> sourceTags_;
    std::map<std::pair<int, int>, int> readerTags_;
};

}  // namespace

Grid buildGrid(const Problem& problem) {
    return Builder(problem).build();
}

double marginOf(const Cell& cell) {
    return cell.kind == Cell::Kind::Dummy ? 7 : 11;
}

}  // namespace scalpel::layout
