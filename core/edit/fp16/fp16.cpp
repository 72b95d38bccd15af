#include <algorithm>
#include <fnmatch.h>

#include "core/base/text.h"
#include "core/edit/edit.h"
#include "core/edit/fp16/writer.h"
#include "core/edit/node_address.h"
#include "core/edit/pass_report.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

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

void excludeAsked(Draft& draft, PrecisionPlan& plan, const Arguments& arguments) {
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
    for (const std::string& op : arguments.words("exclude_ops")) {
        if (excludeWhere([&](const Node& node) { return node.op == op; })) continue;
        std::vector<std::string_view> ops;
        for (const IndexedNode& entry : index.nodes()) ops.emplace_back(entry.node->op);
        std::ranges::sort(ops);
        ops.erase(std::ranges::unique(ops).begin(), ops.end());
        draft.report.warnings.push_back(
            formatted("The model has no {} to exclude.{}", quote(op), suggestNearest(op, ops)));
    }
    for (const std::string& pattern : arguments.words("exclude_nodes")) {
        if (excludeWhere([&](const Node& node) { return matches(pattern, node); })) continue;
        draft.report.warnings.push_back(formatted(
            "No node matches {}. A pattern covers a whole name, and * stands for any text.", quote(pattern)));
    }
    for (const std::string& word : arguments.words("exclude_tensors")) {
        const NodeRef producer = index.value(requireValue(index, word)).producer;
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

}  // namespace

void convertToHalf(Draft& draft, const Arguments& arguments) {
    const SnapshotPtr before = draft.snapshot();
    if (!before->model()->training.empty())
        fail(
            "A model with training information cannot be converted to FP16: its training graphs would not "
            "fit it.");
    PrecisionPlan plan(draft.shapes(), arguments.has("io"));
    excludeAsked(draft, plan, arguments);
    keepSizesExact(plan);
    keepOutOfRange(plan, draft.progress());
    keepKnownOverflows(plan);
    for (const std::string& word : arguments.words("calibrated"))
        plan.keep(plan.unitOf(requireNode(before->index(), word)), "the sample inputs need it");
    removeRoundTrips(plan);
    writePrecision(draft, plan);

    reportChange(draft, "Converted to FP16", before->index());
    LeftAlone kept;
    for (const auto& [node, reason] : plan.reasons())
        kept[reason].push_back(describe(*before->index().node(node).node));
    reportLeft(draft, kept, "in FP32");
    reportInterface(draft, plan, arguments.has("io"));
}

}  // namespace scalpel
