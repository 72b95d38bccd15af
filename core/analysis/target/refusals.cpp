#include <algorithm>
#include <unordered_set>

#include "core/analysis/target/node_judge.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

using Severity = Problem::Severity;

void checkVersions(const ModelIndex& index, const Calls& calls, const Target& target, Problems& problems) {
    if (target.newestIrVersion && index.model()->irVersion > *target.newestIrVersion)
        problems.push_back(
            {"target_opset", formatted("{} reads IR versions up to {}, and the model has {}.", target.name,
                                       *target.newestIrVersion, index.model()->irVersion)});
    std::set<std::pair<std::string, int64_t>> used;
    for (const IndexedNode& entry : index.nodes()) {
        const std::string domain = entry.node->isStandard() ? "" : entry.node->domain;
        if (calls.isReached(entry.scope))
            used.emplace(domain, opsetVersion(index.opsets(entry.scope), domain));
    }
    for (const auto& [domain, version] : used) {
        const auto range = target.opsets.find(domain);
        if (range == target.opsets.end() || range->second.contain(static_cast<double>(version))) continue;
        problems.push_back(
            {"target_opset",
             formatted("{} takes opset {}{}, and the model has {}.", target.name, toString(range->second),
                       domain.empty() ? "" : " of " + quote(domain), version)});
    }
}

void checkNarrowing(const Shapes& shapes, const Calls& calls, const Target& target, Problems& problems) {
    for (const auto& [wide, narrow] : target.narrowedTypes) {
        std::vector<ValueRef> found;
        for (ValueRef value = 0; value < std::ssize(shapes.facts); ++value) {
            if (calls.isReached(shapes.index->value(value).scope) && typeNameOf(shapes.fact(value)) == wide)
                found.push_back(value);
        }
        if (found.empty()) continue;
        problems.push_back(
            {"target_narrowed",
             formatted("{} computes {} as {}, which changes {}, first {}.", target.name, wide, narrow,
                       counted(found.size(), "tensor"), quote(shapes.index->value(found[0]).name)),
             kNone, found[0], std::nullopt, Severity::Warning});
    }
}

void checkBounds(const ModelIndex& index, const Sizes& sizes, const Target& target, Problems& problems) {
    for (const UnboundedSize& size : sizes.unbounded) {
        const Value& value = index.value(size.tensor);
        const bool isFed = value.scope == kMainScope && value.input;
        problems.push_back({"target_unbounded",
                            formatted("{} sets the size of {} and has no upper bound, which {} needs. {}",
                                      quote(value.name), describeReaders(index, size.readers), target.name,
                                      isFed ? "Bound it, or give its range in the optimisation profile."
                                            : "Give it a bound."),
                            kNone, size.tensor, std::nullopt, isFed ? Severity::Warning : Severity::Error});
    }
}

// Only where a varying shape begins: all that follows it would say the same.
void checkStaticShapes(const Shapes& shapes, const Target& target, Problems& problems) {
    const ModelIndex& index = *shapes.index;
    const auto varies = [&](ValueRef value) { return value != kNone && !shapes.fact(value).staticDims(); };
    const auto refuse = [&](NodeRef node, ValueRef value) {
        problems.push_back({"target_shape",
                            formatted("{} needs fixed shapes, and {} is {}.", target.name,
                                      quote(index.value(value).name), toString(shapes.type(value))),
                            node, value});
    };
    const std::vector<ValueRef> inputs = index.requiredInputs();
    for (const ValueRef input : inputs) {
        if (varies(input)) refuse(kNone, input);
    }
    if (std::ranges::any_of(inputs, varies)) return;
    for (const NodeRef ref : index.scope(kMainScope).nodes) {
        const IndexedNode& entry = index.node(ref);
        const auto output = std::ranges::find_if(entry.outputs, varies);
        if (output != entry.outputs.end() && std::ranges::none_of(entry.inputs, varies)) refuse(ref, *output);
    }
}

Problems findRefusals(const Snapshot& snapshot, const Target& target, const Progress& progress) {
    const Shapes& shapes = snapshot.shapes(progress);
    const ModelIndex& index = snapshot.index();
    const Calls calls(index);
    Problems problems;
    checkVersions(index, calls, target, problems);
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        progress.throwIfCancelled();
        const IndexedNode& entry = index.node(ref);
        if (calls.isReached(entry.scope) && entry.node->domain != kUnconvertedDomain)
            problems.append_range(judgeNode(shapes, calls, target, ref));
    }
    checkNarrowing(shapes, calls, target, problems);
    if (target.needsBounds) checkBounds(index, snapshot.sizes(progress), target, problems);
    if (target.needsStaticShapes) checkStaticShapes(shapes, target, problems);
    return problems;
}

}  // namespace

Problems problemsOnTarget(Problems general, const Snapshot& snapshot, const Target& target,
                          const Progress& progress) {
    if (target.isOwnRuntime && countErrors(general) == 0) return general;
    const Problems refusals = findRefusals(snapshot, target, progress);
    std::unordered_set<NodeRef> explained;
    for (const Problem& refusal : refusals) explained.insert(refusal.node);
    std::erase_if(general, [&](const Problem& problem) {
        return problem.kind == "runtime" && (!target.isOwnRuntime || explained.contains(problem.node));
    });
    general.append_range(refusals);
    std::ranges::stable_sort(general, {}, &Problem::severity);
    return general;
}

std::vector<NodeRef> unsupportedNodes(const Problems& problems, const ModelIndex& index, ScopeRef scope) {
    std::vector<NodeRef> open;
    for (const Problem& problem : problems) {
        const bool isRefusal =
            problem.kind.starts_with("target_") || problem.kind == "runtime" || problem.kind == "unconverted";
        if (isRefusal && problem.node != kNone) open.push_back(problem.node);
    }
    const Calls calls(index);
    std::unordered_set<NodeRef> seen;
    std::vector<NodeRef> found;
    while (!open.empty()) {
        const NodeRef node = open.back();
        open.pop_back();
        if (!seen.insert(node).second) continue;
        if (index.node(node).scope == scope) {
            found.push_back(node);
        } else {
            open.append_range(calls.entrances(index.node(node).scope));
        }
    }
    std::ranges::sort(found);
    return found;
}

}  // namespace scalpel
