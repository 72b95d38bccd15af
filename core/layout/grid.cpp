#include "core/layout/grid.h"

#include <algorithm>
#include <map>

#include "core/layout/ranking.h"

namespace scalpel::layout {
namespace {

template <class Part>
Groups<int> groupBy(const std::vector<Part>& parts, int Part::* key, size_t count) {
    return {count, [&](const auto& add) {
                for (int part = 0; part < std::ssize(parts); ++part) add(parts[part].*key, part);
            }};
}

class Builder {
public:
    explicit Builder(const Problem& problem) : problem_(problem), sourceTags_(problem.nets.size(), -1) {}

    Grid build() {
        const std::vector<int> rows = rankBoxes(problem_);
        grid_.isTagged = chooseTags(problem_, rows);
        makeRoomForTrunks(rows);
        grid_.cells.reserve(problem_.boxes.size() + trunks_.size() +
                            2 * std::ranges::count(grid_.isTagged, true));
        grid_.edges.reserve(trunks_.size() + problem_.links.size());
        // Row 0 is kept for the tags of boxes in the first row.
        for (int box = 0; box < std::ssize(rows); ++box)
            addCell({Cell::Kind::Box, box, rows[box] + 1, problem_.boxes[box]});
        for (int link = 0; link < std::ssize(problem_.links); ++link) {
            const auto [net, box] = problem_.links[link];
            addEdge({grid_.isTagged[link] ? tagAbove(net, box) : trunkAt(net, grid_.cells[box].row - 1), box,
                     net, link});
        }
        grid_.rows = groupBy(grid_.cells, &Cell::row, rowCount_);
        grid_.edgesIn = groupBy(grid_.edges, &Edge::to, grid_.cells.size());
        grid_.edgesOut = groupBy(grid_.edges, &Edge::from, grid_.cells.size());
        return std::move(grid_);
    }

private:
    int addCell(Cell cell) {
        if (cell.kind != Cell::Kind::Dummy) cell.originRow = cell.row;
        rowCount_ = std::max(rowCount_, cell.row + 1);
        grid_.cells.push_back(cell);
        return static_cast<int>(grid_.cells.size()) - 1;
    }

    void addEdge(const Edge& edge) { grid_.edges.push_back(edge); }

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

    void makeRoomForTrunks(std::span<const int> rows) {
        trunkStarts_.resize(problem_.nets.size() + 1);
        for (size_t link = 0; link < problem_.links.size(); ++link) {
            const auto [net, box] = problem_.links[link];
            const int span = grid_.isTagged[link] ? 0 : rows[box] - rows[problem_.nets[net].box];
            trunkStarts_[net + 1] = std::max(trunkStarts_[net + 1], span);
        }
        std::partial_sum(trunkStarts_.begin(), trunkStarts_.end(), trunkStarts_.begin());
        trunks_.assign(trunkStarts_.back(), -1);
    }

    // The cell that carries the net in that row.
    int trunkAt(int net, int row) {
        const std::span<int> trunk = std::span(trunks_).subspan(trunkStarts_[net]);
        trunk[0] = problem_.nets[net].box;
        const int start = grid_.cells[trunk[0]].row;
        int reached = row - start;
        while (trunk[reached] < 0) --reached;
        for (; start + reached < row; ++reached) {
            trunk[reached + 1] = addCell({.index = net, .row = start + reached + 1, .originRow = start});
            addEdge({trunk[reached], trunk[reached + 1], net});
        }
        return trunk[reached];
    }

    const Problem& problem_;
    Grid grid_;
    int rowCount_ = 0;
    // For each net, its cell in each row from its box on, or -1 if it has none yet.
    std::vector<int> trunks_;
    std::vector<int> trunkStarts_;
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
