#include "core/layout/routing.h"

#include <absl/container/inlined_vector.h>
#include <algorithm>
#include <cmath>
#include <utility>

namespace scalpel::layout {
namespace {

constexpr double kLeastGap = 20;
constexpr double kEntrySpacing = 16;
constexpr double kArrowRoom = 7;  // A line comes in straight for this long.
constexpr double kBorder = 32;

class Router {
public:
    Router(const Problem& problem, const Grid& grid)
        : problem_(problem), grid_(grid), entryX_(grid.edges.size()), arrivals_(grid.edges.size(), -1) {}

    Geometry run() {
        result_.boxes.resize(problem_.boxes.size());
        result_.segments.reserve(3 * grid_.edges.size());
        result_.tags = grid_.tags;
        result_.isTagged = grid_.isTagged;
        double left = 0;
        double right = 0;
        for (int number = 0; number < std::ssize(grid_.cells); ++number) {
            const Cell& cell = grid_.cells[number];
            chooseEntries(cell, grid_.edgesIn[number]);
            left = std::min(left, cell.x - cell.size.width / 2);
            right = std::max(right, cell.x + cell.size.width / 2);
        }
        originX_ = std::ceil(kBorder - left);
        double top = kBorder;
        double bottom = kBorder;
        for (size_t number = 0; number < grid_.rows.size(); ++number) {
            const std::span<const int> row = grid_.rows[number];
            if (row.empty()) continue;
            bottom = top + heightOf(row);
            const double nextTop = bottom + gapBelow(row);
            for (const int cell : row) drawCell(cell, top, bottom, nextTop);
            top = nextTop;
        }
        result_.bounds = {0, 0, std::ceil(originX_ + right + kBorder), bottom + kBorder};
        return std::move(result_);
    }

private:
    double exitX(const Edge& edge) const {
        const Cell& from = grid_.cells[edge.from];
        return from.x + (from.kind == Cell::Kind::Box ? problem_.nets[edge.net].offset : 0);
    }

    // Lines enter side by side, in the order in which they come. One that comes from right above stays
    // straight.
    void chooseEntries(const Cell& cell, std::span<const int> edgesIn) {
        if (cell.kind == Cell::Kind::Dummy) {
            entryX_[edgesIn.front()] = cell.x;
            return;
        }
        absl::InlinedVector<int, 4> edges(edgesIn.begin(), edgesIn.end());
        std::ranges::sort(edges, {}, [&](int edge) { return std::pair(exitX(grid_.edges[edge]), edge); });
        const auto gaps = static_cast<double>(edges.size()) - 1;
        const double spacing = gaps > 0 ? std::min(kEntrySpacing, cell.size.entryWidth / gaps) : 0;
        const double slack = (cell.size.entryWidth - spacing * gaps) / 2;
        const double centred = cell.x - spacing * gaps / 2;
        double shift = INFINITY;
        for (size_t i = 0; i < edges.size(); ++i) {
            const double wanted = exitX(grid_.edges[edges[i]]) - (centred + spacing * static_cast<double>(i));
            if (std::abs(wanted) <= std::min(slack, kEntrySpacing) && std::abs(wanted) < std::abs(shift))
                shift = wanted;
        }
        for (size_t i = 0; i < edges.size(); ++i) {
            entryX_[edges[i]] = centred + (std::isinf(shift) ? 0 : shift) + spacing * static_cast<double>(i);
        }
    }

    double heightOf(std::span<const int> row) const {
        double height = 0;
        for (const int cell : row) height = std::max(height, grid_.cells[cell].size.height);
        return height;
    }

    // A line that goes far to the side needs more room to stay readable.
    double gapBelow(std::span<const int> row) const {
        double reach = 0;
        for (const int cell : row) {
            for (const int edge : grid_.edgesOut[cell])
                reach = std::max(reach, std::abs(entryX_[edge] - exitX(grid_.edges[edge])));
        }
        return kLeastGap + std::round(std::min(2.2 * std::sqrt(reach), 160.0));
    }

    int addSegment(Point from, Point to, int net, int previous) {
        result_.segments.push_back({{from.x + originX_, from.y}, {to.x + originX_, to.y}, net, previous});
        return static_cast<int>(result_.segments.size()) - 1;
    }

    void drawCell(int number, double top, double bottom, double nextTop) {
        const Cell& cell = grid_.cells[number];
        const Rect rect{cell.x + originX_ - cell.size.width / 2, top, cell.size.width, cell.size.height};
        if (cell.kind == Cell::Kind::Box) result_.boxes[cell.index] = rect;
        if (cell.kind == Cell::Kind::Tag) result_.tags[cell.index].rect = rect;

        const int arrival = cell.kind == Cell::Kind::Dummy ? arrivals_[grid_.edgesIn[number].front()] : -1;
        for (const int index : grid_.edgesOut[number]) {
            const Edge& edge = grid_.edges[index];
            const Point exit{exitX(edge), bottom};
            auto& [owner, stem] = stems_[edge.net];
            if (std::exchange(owner, &cell) != &cell)
                stem = addSegment({exit.x, top + cell.size.exitDepth}, exit, edge.net, arrival);
            const Point entry{entryX_[index], nextTop};
            const bool bendsToArrow = edge.link >= 0 && entry.x != exit.x;
            const Point bendEnd{entry.x, bendsToArrow ? nextTop - kArrowRoom : nextTop};
            int last = addSegment(exit, bendEnd, edge.net, stem);
            if (bendsToArrow) last = addSegment(bendEnd, entry, edge.net, last);
            result_.segments[last].link = edge.link;
            arrivals_[index] = last;
        }
    }

    const Problem& problem_;
    const Grid& grid_;
    std::vector<double> entryX_;  // By edge.
    std::vector<int> arrivals_;   // The last segment of each edge.
    // By net: the last cell that it has left, and the segment by which it did.
    std::vector<std::pair<const Cell*, int>> stems_{problem_.nets.size()};
    double originX_ = 0;
    Geometry result_;
};

}  // namespace

// A cubic Bézier curve whose two control points lie half way down.
Point Segment::at(double t) const {
    const double across = t * t * (3 - 2 * t);
    const double down = 1.5 * t * (1 - t) + t * t * t;
    return {std::lerp(from.x, to.x, across), std::lerp(from.y, to.y, down)};
}

Geometry route(const Problem& problem, const Grid& grid) {
    return Router(problem, grid).run();
}

}  // namespace scalpel::layout
