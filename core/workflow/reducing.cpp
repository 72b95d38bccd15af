#include "core/workflow/reducing.h"

#include <numeric>

#include "core/base/text.h"
#include "core/io/save.h"
#include "core/model/reach.h"

namespace scalpel {
namespace {

using Feeding = PartCutter::Feeding;
using Nodes = std::vector<NodeRef>;

// The last phase tries to leave out each of so many stretches. More would take a check for every node.
constexpr size_t kMostStretches = 32;

// Keeps the smallest model so far that has failed in the same way.
class Referee {
public:
    Referee(const FailureTest& test, const CheckListener& onCheck, const Progress& progress)
        : test_(test), onCheck_(onCheck), progress_(progress) {}

    // The first model sets the way.
    bool fails(const FedModel& model) {
        const std::vector<Symptom> symptoms = test_(model, progress_);
        const auto same = reduction.checks++ == 0
                              ? symptoms.begin()
                              : std::ranges::find(symptoms, symptom.signature, &Symptom::signature);
        onCheck_(model.snapshot->index().nodes().size(), same != symptoms.end());
        if (same == symptoms.end()) return false;
        symptom = *same;
        reduction.smallest = model;
        reduction.failure = same->text;
        return true;
    }

    Reduction reduction;
    Symptom symptom;  // Of the smallest.

private:
    const FailureTest& test_;
    const CheckListener& onCheck_;
    const Progress& progress_;
};

// Shrinks the main graph of the referee's smallest model. `nodes_` fails at all times.
class GraphSearch {
public:
    GraphSearch(Referee& referee, const Progress& progress)
        : referee_(referee),
          whole_(referee.reduction.smallest),
          index_(whole_.snapshot->index()),
          cutter_(whole_, progress),
          nodes_(index_.scope(kMainScope).order) {}

    void run() {
        if (!cutter_.runFailure().empty())
            referee_.reduction.report.warnings.push_back("Some cut tensors have made-up values. " +
                                                         cutter_.runFailure());
        if (nodes_.empty()) return;
        NodeRef last = outermost(referee_.symptom.suspect);
        if (last == kNone || !(tryNodes({last}) || tryNodes(nearestFirst(last))))
            last = findShortestBeginning();
        if (!tryNodes({last}) && !tryNodes({last}, Feeding::AsWeights)) {
            if (tryNodes(nearestFirst(last))) findNearestThatSuffice(last);
            leaveOutStretches();
        }
    }

    // Returns whether a graph inside the remaining nodes fails too.
    bool descend() {
        for (const NodeRef node : nodes_) {
            std::vector<ScopeRef> inner = index_.node(node).bodies;
            if (index_.node(node).callee != kNone) inner.push_back(index_.node(node).callee);
            for (const ScopeRef scope : inner) {
                const std::optional<FedModel> lifted = cutter_.lift(scope);
                const size_t size = referee_.reduction.smallest.snapshot->index().nodes().size();
                if (lifted && lifted->snapshot->index().nodes().size() < size && referee_.fails(*lifted))
                    return true;
            }
        }
        return false;
    }

private:
    NodeRef outermost(NodeRef node) const {
        while (node != kNone && index_.node(node).scope != kMainScope)
            node = index_.scope(index_.node(node).scope).owner;
        return node;
    }

    bool tryNodes(const Nodes& nodes, Feeding feeding = Feeding::AsInputs) {
        const std::set<NodeRef> set(nodes.begin(), nodes.end());
        if (nodes.size() == nodes_.size() && set == std::set(std::from_range, nodes_)) return true;
        if (!tried_.emplace(set, feeding).second) return false;
        const std::optional<FedModel> part = cutter_.cut(nodes, feeding);
        if (!part || !referee_.fails(*part)) return false;
        nodes_ = nodes;
        return true;
    }

    // The fewest of these nodes, from the first on, that fail. All of them do, and the first `passing` do
    // not.
    size_t bisect(const Nodes& nodes, size_t passing) {
        size_t failing = nodes.size();
        while (failing - passing > 1) {
            const size_t middle = std::midpoint(passing, failing);
            if (tryNodes(Nodes(std::from_range, nodes | std::views::take(middle)))) {
                failing = middle;
            } else {
                passing = middle;
            }
        }
        return failing;
    }

    // Returns its last node, without which the failure goes.
    NodeRef findShortestBeginning() {
        const Nodes all = nodes_;
        return all[bisect(all, 0) - 1];
    }

    // The node and all that it depends on, by their distance. Constants stay out, and so become weights.
    Nodes nearestFirst(NodeRef last) const {
        Nodes found = {last};
        std::set<NodeRef> seen = {last, kNone};
        for (size_t next = 0; next < found.size(); ++next) {
            const IndexedNode& entry = index_.node(found[next]);
            for (const auto* values : {&entry.inputs, &entry.captures}) {
                for (const ValueRef value : *values) {
                    if (value != kNone && !index_.storedValue(value) &&
                        seen.insert(index_.value(value).producer).second)
                        found.push_back(index_.value(value).producer);
                }
            }
        }
        return found;
    }

    // Few are likely to suffice, so their number doubles before it is bisected.
    void findNearestThatSuffice(NodeRef last) {
        Nodes nearest = nearestFirst(last);
        size_t passing = 1;
        while (2 * passing < nearest.size()) {
            if (tryNodes(Nodes(std::from_range, nearest | std::views::take(2 * passing)))) {
                nearest.resize(2 * passing);
            } else {
                passing *= 2;
            }
        }
        bisect(nearest, passing);
    }

    void leaveOutStretches() {
        for (size_t length = nodes_.size() / 2; length > 0 && nodes_.size() <= length * kMostStretches;
             length /= 2) {
            for (size_t end = nodes_.size(); end >= length && nodes_.size() > length; end -= length) {
                Nodes rest(std::from_range, nodes_ | std::views::take(end - length));
                rest.append_range(nodes_ | std::views::drop(end));
                tryNodes(rest);
            }
        }
    }

    Referee& referee_;
    FedModel whole_;
    const ModelIndex& index_;
    PartCutter cutter_;
    Nodes nodes_;
    std::set<std::pair<std::set<NodeRef>, Feeding>> tried_;
};

}  // namespace

std::optional<Reduction> reduceModel(const SnapshotPtr& snapshot, const InputSpec& inputs,
                                     const FailureTest& test, const CheckListener& onCheck,
                                     const Progress& progress) {
    Referee referee(test, onCheck, progress);
    Report& report = referee.reduction.report;
    if (!referee.fails({snapshot, makeInputs(snapshot->index(), inputs, report).front()}))
        return std::nullopt;
    for (bool hasDescended = true; hasDescended;) {
        GraphSearch search(referee, progress);
        search.run();
        hasDescended = search.descend();
    }
    report.notes.push_back(formatted("Reduced {} to {} in {}.",
                                     counted(snapshot->index().nodes().size(), "node"),
                                     formatCount(referee.reduction.smallest.snapshot->index().nodes().size()),
                                     counted(referee.reduction.checks, "check")));
    report.notes.push_back(referee.reduction.failure);
    return std::move(referee.reduction);
}

Report saveReduction(const Reduction& reduction, const Path& target, const Progress& progress) {
    Report report = orThrow(saveModel(*reduction.smallest.snapshot->model(), target, {}, progress)).report;
    if (reduction.smallest.inputs.empty()) return report;
    const Path inputs = Path(target).replace_extension(".inputs.npz");
    writeInputs(reduction.smallest.inputs, inputs);
    report.notes.push_back(formatted("Its inputs are in {}.", quote(inputs.filename().string())));
    return report;
}

}  // namespace scalpel
