#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/base/format.h"
#include "core/display/layers/modules.h"

// Where names give no layers, a run of operators that repeats is taken for one. Exporters write a model in
// the order of its program, so the repeats stand one after another.

namespace scalpel {
namespace {

constexpr size_t kFewestLooseNodes = 48;
constexpr size_t kShortestBlock = 4;
constexpr size_t kFewestRepeats = 3;
constexpr size_t kMostPeriods = 12;

struct Run {
    size_t start = 0;
    size_t period = 0;
    size_t length = 0;  // It may end in a part of a repeat.

    size_t repeats() const { return length / period; }
    size_t covered() const { return repeats() * period; }
};

// The commonest distances at which a few operators occur again. The rarer the operators, the longer the
// block.
std::vector<size_t> likelyPeriods(const std::vector<size_t>& ops) {
    std::map<size_t, size_t> votes;
    for (const size_t width : {kShortestBlock, 4 * kShortestBlock}) {
        std::unordered_map<size_t, size_t> lastSeen;
        for (size_t at = 0; at + width <= ops.size(); ++at) {
            const size_t word =
                std::ranges::fold_left(std::span(ops).subspan(at, width), size_t{0},
                                       [](size_t hash, size_t op) { return hash * 1'000'003 + op; });
            const auto [entry, isNew] = lastSeen.try_emplace(word, at);
            if (!isNew) ++votes[at - std::exchange(entry->second, at)];
        }
    }
    std::vector<size_t> periods(std::from_range, std::views::keys(votes));
    std::ranges::stable_sort(periods, std::greater(), [&](size_t period) { return votes[period]; });
    periods.resize(std::min(periods.size(), kMostPeriods));
    return periods;
}

// The longest first.
std::vector<Run> findRuns(const std::vector<size_t>& ops) {
    std::vector<Run> runs;
    for (const size_t period : likelyPeriods(ops)) {
        for (size_t start = 0, end = 0; period >= kShortestBlock && start + period < ops.size();
             start = ++end) {
            while (end + period < ops.size() && ops[end] == ops[end + period]) ++end;
            const Run run{start, period, end + period - start};
            if (run.repeats() >= kFewestRepeats) runs.push_back(run);
        }
    }
    std::ranges::stable_sort(runs, std::greater(),
                             [](const Run& run) { return std::pair(run.covered(), run.repeats()); });
    return runs;
}

// For each gap before a node: how many of the earlier nodes are still read after it.
std::vector<int> countCrossings(const ModuleTree& tree, std::span<const NodeRef> nodes) {
    std::unordered_map<NodeRef, size_t> lastReads;
    for (size_t at = 0; at < nodes.size(); ++at)
        tree.forEachProducer(nodes[at], [&](NodeRef producer) { lastReads[producer] = at; });
    std::vector<int> crossings(nodes.size() + 1);
    for (size_t at = 0; at < nodes.size(); ++at) {
        if (!lastReads.contains(nodes[at]) || lastReads[nodes[at]] <= at) continue;
        ++crossings[at + 1];
        --crossings[lastReads[nodes[at]] + 1];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    return crossings;
}

void addBlocksIn(ModuleTree& tree, int module, std::span<const NodeRef> nodes) {
    std::vector<size_t> ops(nodes.size());
    std::ranges::transform(nodes, ops.begin(), [&](NodeRef node) {
        return std::hash<std::string_view>()(tree.index.node(node).op);
    });
    const auto hasWeight = [&](NodeRef node) { return hasMatrix(tree.index, node); };
    std::vector<Run> runs = findRuns(ops);
    if (runs.empty()) return;
    const std::vector<int> crossings = countCrossings(tree, nodes);
    std::map<size_t, Run> chosen;
    for (Run run : runs) {
        // A block starts where fewest tensors pass, and there as late as it can: after the norm of an
        // embedding.
        const auto starts =
            std::span(crossings).subspan(run.start + run.period, run.length - run.covered() + 1) |
            std::views::reverse;
        run.start += starts.end() - std::ranges::min_element(starts) - 1;
        run.length = run.covered();
        const auto next = chosen.lower_bound(run.start);
        const bool overlaps =
            (next != chosen.end() && next->first < run.start + run.length) ||
            (next != chosen.begin() && std::prev(next)->first + std::prev(next)->second.length > run.start);
        if (!overlaps && std::ranges::any_of(nodes.subspan(run.start, run.period), hasWeight))
            chosen.emplace(run.start, run);
    }
    size_t stage = 0;
    for (const auto& [start, run] : chosen) {
        const std::string stem = chosen.size() == 1 ? "blocks" : formatted("stage{}", ++stage);
        for (size_t repeat = 0; repeat < run.repeats(); ++repeat) {
            const int block = tree.add({formatted("{}.{}", stem, repeat), {}, module, Module::Kind::Block});
            for (const NodeRef node : nodes.subspan(start + repeat * run.period, run.period))
                tree.homes[node] = block;
        }
    }
}

}  // namespace

void addRepeatedBlocks(ModuleTree& tree) {
    // A module of one node, as each Keras layer is, groups nothing.
    const std::vector<size_t> counts = tree.countContents();
    const size_t named = tree.modules.size();
    const Groups<NodeRef> loose(named, [&](const auto& add) {
        for (const NodeRef node : tree.scope.order) {
            int home = tree.homes[node];
            while (home != kRoot && counts[home] == 1) home = tree.modules[home].parent;
            if (tree.parts[node] == Part::Data) add(home, node);
        }
    });
    for (int module = kRoot; std::cmp_less(module, named); ++module) {
        if (loose[module].size() >= kFewestLooseNodes && loose[module].size() * 4 >= counts[module])
            addBlocksIn(tree, module, loose[module]);
    }
    if (tree.modules.size() == named) return;
    for (const NodeRef node : tree.scope.order | std::views::reverse) {
        const std::optional<int> ofReaders =
            tree.parts[node] == Part::Data ? std::nullopt : tree.moduleOfReaders(node);
        if (ofReaders && std::cmp_greater_equal(*ofReaders, named)) tree.homes[node] = *ofReaders;
    }
}

}  // namespace scalpel
