#include <algorithm>
#include <fnmatch.h>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/fp16/calibrate.h"
#include "core/edit/fp16/writer.h"
#include "core/edit/node_address.h"
#include "core/edit/pass_report.h"
#include "core/model/selectors.h"

namespace scalpel {
namespace {

struct Conversion {
    StringList excludedOps;
    StringList excludedNodes;
    std::vector<ValueRef> excludedTensors;
    StringList calibrated;  // As words, since they may be in several graphs.
    bool convertsInterface = false;
};

bool matches(const std::string& pattern, const Node& node) {
    const auto fits = [&](const std::string& name) {
        return !name.empty() && (name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0);
    };
    return fits(node.name) || std::ranges::any_of(node.outputs, fits);
}

// With all that is inside it.
void exclude(PrecisionPlan& plan, NodeRef outer) {
    std::vector<NodeRef> open = {outer};
    std::unordered_set<ScopeRef> seen = {kNone};
    while (!open.empty()) {
        const IndexedNode& entry = plan.index().node(open.back());
        plan.keep(plan.unitOf(open.back()), "it was excluded");
        open.pop_back();
        for (const ScopeRef body : entry.bodies) open.append_range(plan.index().scope(body).nodes);
        if (seen.insert(entry.callee).second) open.append_range(plan.index().scope(entry.callee).nodes);
    }
}

void excludeAsked(Draft& draft, PrecisionPlan& plan, const Conversion& settings) {
    const ModelIndex& index = draft.index();
    const auto excludeWhere = [&](const std::function<bool(const Node&)>& isMeant) {
        bool isFound = false;
        for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
            if (!isMeant(*index.node(ref).node)) continue;
            exclude(plan, ref);
            isFound = true;
        }
        return isFound;
    };
    for (const std::string& op : settings.excludedOps) {
        if (excludeWhere([&](const Node& node) { return matchesOperator(op, node.op); })) continue;
        std::vector<std::string_view> ops;
        for (const IndexedNode& entry : index.nodes()) ops.emplace_back(entry.node->op);
        std::ranges::sort(ops);
        ops.erase(std::ranges::unique(ops).begin(), ops.end());
        draft.report.warnings.push_back(
            formatted("The model has no {} to exclude.{}", quote(op), suggestNearest(op, ops)));
    }
    for (const std::string& pattern : settings.excludedNodes) {
        if (pattern.starts_with(kOperatorSelector) && isSelector(index, pattern)) {
            const std::vector<NodeRef> nodes = matchNodes(index, pattern);
            if (nodes.empty()) failMatchingNothing(index, pattern, "node");
            for (const NodeRef node : nodes) exclude(plan, node);
            continue;
        }
        if (excludeWhere([&](const Node& node) { return matches(pattern, node); })) continue;
        draft.report.warnings.push_back(formatted(
            "No node matches {}. A pattern covers a whole name, and * stands for any text.", quote(pattern)));
    }
    for (const ValueRef tensor : settings.excludedTensors) {
        const NodeRef producer = index.value(tensor).producer;
        if (producer != kNone) exclude(plan, producer);
    }
}

void reportInterface(Draft& draft, const PrecisionPlan& plan, bool convertsInterface) {
    const ModelIndex& index = plan.index();
    const Scope& main = index.scope(kMainScope);
    const auto overridable = std::ranges::count_if(
        main.inputs, [&](ValueRef v) { return index.isOverridable(v) && plan.isFloat32(v); });
    if (overridable > 0) {
        draft.report.notes.push_back(formatted(
            "Left {} in FP32: the caller may override them. Freeze initializers first to convert them.",
            counted(overridable, "weight")));
    }
    StringList kept;
    for (const Unit& unit : plan.units()) {
        if (unit.node == kNone && unit.computes && !unit.isHalf)
            kept.emplace_back(
                index.value(unit.results.empty() ? unit.reads.front().value : unit.results.front()).name);
    }
    if (convertsInterface && !kept.empty())
        draft.report.warnings.push_back(
            formatted("Left {} in FP32: FP16 cannot hold the values.", quoteSome(kept)));
}

void convertToHalf(Draft& draft, const Conversion& settings) {
    const SnapshotPtr before = draft.snapshot();
    if (!before->model()->training.empty())
        fail(
            "A model with training information cannot be converted to FP16: its training graphs would not "
            "fit it.");
    PrecisionPlan plan(draft.shapes(), settings.convertsInterface);
    excludeAsked(draft, plan, settings);
    keepSizesExact(plan);
    keepOutOfRange(plan, draft.progress());
    keepKnownOverflows(plan);
    for (const std::string& word : settings.calibrated)
        plan.keep(plan.unitOf(requireNode(before->index(), word)), "the sample inputs need it");
    removeRoundTrips(plan);
    writePrecision(draft, plan);

    reportChange(draft, "Converted to FP16", before->index());
    LeftAlone kept;
    for (const auto& [node, reason] : plan.reasons())
        kept[reason].push_back(describe(*before->index().node(node).node));
    reportLeft(draft, kept, "in FP32");
    reportInterface(draft, plan, settings.convertsInterface);
}

}  // namespace

EditKind fp16Edit() {
    return Declaration<Conversion>({.id = "fp16",
                                    .title = "Convert to FP16",
                                    .help = "Convert weights and computation to FP16, except what needs FP32",
                                    .reach = Reach::Pass,
                                    .flag = "--fp-to-fp16"})
        .list(&Conversion::excludedOps, {"exclude_ops", "Keep these operators in FP32", "OP"})
        .list(&Conversion::excludedNodes,
              {"exclude_nodes", "Keep the nodes with these names in FP32; * stands for any text", "PATTERN"})
        .tensors(&Conversion::excludedTensors,
                 {"exclude_tensors", "Keep the nodes that make these tensors in FP32"})
        .list(&Conversion::calibrated,
              {.key = "calibrated",
               .help = "The nodes that calibration kept in FP32. Scalpel writes this key",
               .isRecorded = true})
        .toggle(&Conversion::convertsInterface, {"io", "Convert the inputs and outputs too"})
        .samples({"calibrate", "Also keep in FP32 what the sample inputs need to meet the tolerance"},
                 calibrateHalf)
        .menu({.selects = "exclude_tensors", .icon = "half", .toolText = "FP16"})
        .appliedBy(convertToHalf);
}

}  // namespace scalpel
