#include "core/edit/fp16/calibrate.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/half.h"
#include "core/proof/compare.h"
#include "core/proof/samples.h"

// First the ranges of the FP32 run decide, since a later division can hide an overflow from the outputs. If
// the results still differ, the nodes that add the most error follow, twice as many in each round.

namespace scalpel {
namespace {

constexpr double kHeadroom = 1.25;
constexpr double kSmallestNormalHalf = 6.1e-5;
constexpr int kMostRounds = 12;

NodeSet findOutOfRange(const SnapshotPtr& original, const InputSpec& inputs, const Progress& progress) {
    const ModelIndex& index = original->index();
    NodeSet nodes;
    Report ignored;
    Recorder recorder(original, {watchableTensors(original->shapes(progress))}, progress);
    for (const Data& feed : makeInputs(index, inputs, ignored)) {
        const RunRecord observed = recorder.run(feed);
        if (!observed.failure.empty())
            fail("The model does not run on the sample inputs, so it cannot be calibrated. {}",
                 observed.failure);
        for (const auto& [ref, seen] : observed.seen) {
            const Number size = largestMagnitude(seen.statistics);
            if (seen.element != ElementType::Float || size == 0 ||
                (size * kHeadroom <= kLargestHalf && size >= kSmallestNormalHalf))
                continue;
            nodes.insert(index.value(ref).producer);
            for (const Use& use : index.value(ref).uses) nodes.insert(use.reader);
        }
    }
    // An If or a call is not converted itself, and its inside has been looked at.
    std::erase_if(nodes, [&](NodeRef node) {
        return node == kNone || !index.node(node).bodies.empty() || index.node(node).callee != kNone;
    });
    return nodes;
}

// The FP16 nodes, as those of the FP32 model, by how much error each adds. The worst comes first.
std::vector<NodeRef> rankByAddedError(const ModelIndex& original, const Snapshot& half,
                                      const Comparison& comparison) {
    const ModelIndex& index = half.index();
    const auto errorOf = [&](ValueRef value) {
        // A Cast that the conversion added has no counterpart, so the error before it counts.
        const NodeRef producer = value == kNone ? kNone : index.value(value).producer;
        if (!comparison.inner.contains(value) && producer != kNone && index.node(producer).node->is("Cast"))
            value = index.node(producer).input(0);
        const auto found = comparison.inner.find(value);
        if (found == comparison.inner.end()) return 0.0;
        return found->second.isBeyondMeasure() ? 1.0 : std::min(found->second.relative, 1.0);
    };
    std::unordered_map<NodeId, NodeRef> originals;
    for (NodeRef node = 0; node < std::ssize(original.nodes()); ++node)
        originals.emplace(original.node(node).node->id, node);
    std::vector<std::pair<double, NodeRef>> ranked;
    for (const IndexedNode& entry : index.nodes()) {
        if (entry.output(0) == kNone || !originals.contains(entry.node->id) || !entry.bodies.empty() ||
            entry.callee != kNone || entry.node->is("Constant") ||
            half.shapes().fact(entry.output(0)).element != ElementType::Float16)
            continue;
        // A node is to blame for its own error, and as much for what its readers make of that.
        const auto added = [&](const IndexedNode& at) {
            double inherited = 0;
            for (const ValueRef input : at.inputs) inherited = std::max(inherited, errorOf(input));
            return errorOf(at.output(0)) - inherited;
        };
        double blame = added(entry);
        for (const Use& use : index.value(entry.output(0)).uses) {
            const IndexedNode& reader = index.node(use.reader);
            const bool isOurCast = !originals.contains(reader.node->id) && reader.output(0) != kNone;
            for (const Use& next : isOurCast ? index.value(reader.output(0)).uses : std::vector<Use>())
                blame = std::max(blame, added(index.node(next.reader)));
        }
        ranked.emplace_back(-blame, originals[entry.node->id]);
    }
    std::ranges::sort(ranked);
    std::vector<NodeRef> nodes(ranked.size());
    std::ranges::transform(ranked, nodes.begin(), &std::pair<double, NodeRef>::second);
    return nodes;
}

}  // namespace

NodeSet calibrateHalf(const Lowering& lowering, const Samples& samples, Report& report,
                      const Progress& progress) {
    const SnapshotPtr& original = lowering.original;
    const ModelIndex& index = original->index();
    NodeSet outOfRange = findOutOfRange(original, samples.inputs, progress);
    NodeSet kept = outOfRange;
    for (int round = 0; round < kMostRounds; ++round) {
        const SnapshotPtr half = lowering.keeping(kept, progress);
        const CompareOptions withHistory{.inputs = samples.inputs,
                                         .tolerance = samples.toleranceOr(kHalfTolerance),
                                         .history = {original->model(), half->model()},
                                         .triesLoading = false};
        const Comparison comparison = compareModels(original, half, withHistory, progress);
        if (comparison.matches()) {
            report.notes.push_back(formatted(
                "Calibrated: {} out of FP16's range on the sample inputs, and {} more for accuracy.",
                counted(outOfRange.size(), "node"), kept.size() - outOfRange.size()));
            return kept;
        }
        const std::vector<NodeRef> ranked = rankByAddedError(index, *half, comparison);
        if (ranked.empty() || !comparison.differs()) break;
        kept.insert_range(std::span(ranked).first(std::min(ranked.size(), size_t{1} << round)));
    }
    report.warnings.push_back(
        formatted("Calibration did not meet the tolerance. It keeps only the {} out of FP16's range.",
                  counted(outOfRange.size(), "node")));
    return outOfRange;
}

}  // namespace scalpel
