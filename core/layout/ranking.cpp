#include "core/layout/ranking.h"

#include <algorithm>
#include <ranges>

#include "core/base/groups.h"

namespace scalpel::layout {
namespace {

constexpr int kLongestLine = 60;  // In rows.

using Adjacency = Groups<int>;

// Sources first. A cycle is broken at its first box.
std::vector<int> sortBoxes(const Adjacency& sources, const Adjacency& readers) {
    const auto count = static_cast<int>(sources.size());
    std::vector<ptrdiff_t> waiting(count);
    std::vector<int> order;
    for (int box = 0; box < count; ++box) {
        waiting[box] = std::ssize(sources[box]);
        if (waiting[box] == 0) order.push_back(box);
    }
    int stuck = 0;
    for (int next = 0; next < count; ++next) {
        if (next == std::ssize(order)) {
            while (waiting[stuck] <= 0) ++stuck;
            waiting[stuck] = 0;
            order.push_back(stuck);
        }
        for (const int reader : readers[order[next]]) {
            if (--waiting[reader] == 0) order.push_back(reader);
        }
    }
    return order;
}

}  // namespace

std::vector<int> rankBoxes(const Problem& problem) {
    const Adjacency sources(problem.boxes.size(), [&](const auto& add) {
        for (const Link& link : problem.links) add(link.box, problem.nets[link.net].box);
    });
    const Adjacency readers(problem.boxes.size(), [&](const auto& add) {
        for (const Link& link : problem.links) add(problem.nets[link.net].box, link.box);
    });
    const std::vector<int> order = sortBoxes(sources, readers);
    std::vector<int> rows(problem.boxes.size(), -1);
    for (const int box : order) {
        int row = 0;
        for (const int source : sources[box]) row = std::max(row, rows[source] + 1);
        rows[box] = row;
    }

    // A box sinks to just above its first reader if that does not lengthen the lines. A source that feeds it
    // alone will follow it down, and costs nothing.
    std::vector<bool> isFree(problem.boxes.size());
    std::vector<int> readerCount(problem.boxes.size());
    std::vector<int> anchors(problem.boxes.size());
    for (const int box : order) {
        readerCount[box] = static_cast<int>(
            std::ranges::count_if(readers[box], [&](int r) { return !problem.boxes[r].isLeaf; }));
        for (const int source : sources[box])
            anchors[box] += isFree[source] && readerCount[source] == 1 ? 0 : 1;
        isFree[box] = anchors[box] == 0;
    }
    for (const int box : order | std::views::reverse) {
        if (readerCount[box] == 0 || anchors[box] > 1) continue;
        int lowest = INT32_MAX;
        for (const int reader : readers[box]) {
            if (!problem.boxes[reader].isLeaf) lowest = std::min(lowest, rows[reader] - 1);
        }
        rows[box] = std::max(rows[box], lowest);
    }
    for (const int box : order) {
        if (problem.boxes[box].isLeaf && !sources[box].empty()) rows[box] = rows[sources[box].front()] + 1;
    }
    return rows;
}

std::vector<bool> chooseTags(const Problem& problem, std::span<const int> rows) {
    const auto spanOf = [&](const Link& link) { return rows[link.box] - rows[problem.nets[link.net].box]; };
    std::vector<int> spans = problem.links | std::views::transform(spanOf) | std::ranges::to<std::vector>();
    int limit = kLongestLine;
    if (!spans.empty()) {
        const auto tenth = spans.begin() + (std::ssize(spans) - 1) / 10;
        std::ranges::nth_element(spans, tenth, std::greater());
        limit = std::max(limit, *tenth);
    }
    // Lines cost a point in each row that they pass. Thousands of them side by side help nobody.
    std::vector<int> reach(problem.nets.size());
    for (const Link& link : problem.links) {
        if (spanOf(link) <= limit) reach[link.net] = std::max(reach[link.net], spanOf(link));
    }
    if (std::ranges::fold_left(reach, size_t{0}, std::plus()) > 200'000 + 20 * problem.boxes.size())
        limit = kLongestLine;

    std::vector<bool> isTagged;
    isTagged.reserve(problem.links.size());
    for (const Link& link : problem.links) isTagged.push_back(spanOf(link) <= 0 || spanOf(link) > limit);
    return isTagged;
}

}  // namespace scalpel::layout
