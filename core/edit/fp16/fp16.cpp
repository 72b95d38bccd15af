#include <algorithm>

#include "core/base/text.h"
#include "core/edit/fp16/calibrate.h"
#include "core/edit/fp16/writer.h"
#include "core/edit/pass_report.h"
#include "core/edit/precision/exclusions.h"

// The conversions to FP16 and to BF16. BF16 has float32's range, and so needs no care for that.

namespace scalpel {
namespace {

struct Conversion : Exclusions {
    StringList calibrated;  // As words, since they may be in several graphs.
    bool convertsInterface = false;
    bool calibrates = false;
    std::optional<double> minSnr;
};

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
            formatted("Left {} in FP32: {} cannot hold the values.", quoteSome(kept), plan.halfName()));
}

PrecisionPlan keeping(PrecisionPlan plan, const NodeSet& kept) {
    for (const NodeRef node : kept) plan.keep(plan.unitOf(node), kNeededBySamples);
    removeRoundTrips(plan);
    return plan;
}

NodeSet consultSamples(Draft& draft, const PrecisionPlan& plan, const Conversion& settings,
                       const Sampling& sampling) {
    NodeSet kept = readKept(draft.index(), settings.calibrates ? StringList() : settings.calibrated);
    if (!settings.calibrates && !settings.minSnr) return kept;
    Lowering lowering{
        .name = plan.halfName(), .original = draft.snapshot(), .apply = [&](Draft& trial, NodeSet more) {
            more.insert_range(kept);
            writePrecision(trial, keeping(plan, more));
        }};
    if (settings.calibrates) kept = calibrateHalf(lowering, sampling.samples, draft.report, draft.progress());
    if (settings.minSnr) {
        for (const Unit& unit : plan.units()) {
            if (unit.node != kNone && unit.isHalf && !kept.contains(unit.node) &&
                (unit.computes || unit.results.empty()))
                lowering.candidates.push_back(unit.node);
        }
        kept.merge(
            findDamagingNodes(lowering, *settings.minSnr, sampling.samples, draft.report, draft.progress()));
    }
    sampling.recorded.erase("calibrate");
    recordKept(sampling.recorded, draft.index(), kept);
    return kept;
}

template <ElementType kHalf>
void convertToHalf(Draft& draft, const Conversion& settings, const Sampling& sampling) {
    const SnapshotPtr before = draft.snapshot();
    PrecisionPlan start(draft.shapes(), kHalf, settings.convertsInterface);
    if (!before->model()->training.empty())
        fail(
            "A model with training information cannot be converted to {}: its training graphs would not fit "
            "it.",
            start.halfName());
    for (const NodeRef node : findExcluded(draft, settings))
        start.keep(start.unitOf(node), "it was excluded");
    keepSizesExact(start);
    if (kHalf == ElementType::Float16) keepOutOfRange(start, draft.progress());
    keepKnownOverflows(start);
    const PrecisionPlan plan = keeping(start, consultSamples(draft, start, settings, sampling));
    writePrecision(draft, plan);

    reportChange(draft, formatted("Converted to {}", plan.halfName()), before->index());
    LeftAlone kept;
    for (const auto& [node, reason] : plan.reasons())
        kept[reason].push_back(describe(*before->index().node(node).node));
    reportLeft(draft, kept, "in FP32");
    reportInterface(draft, plan, settings.convertsInterface);
}

Declaration<Conversion> declareConversion(EditKind kind) {
    Declaration<Conversion> declaration(std::move(kind));
    declareExclusions(declaration)
        .list(&Conversion::calibrated, kCalibrated)
        .toggle(&Conversion::convertsInterface, {"io", "Convert the inputs and outputs too"});
    return declaration;
}

}  // namespace

EditKind fp16Edit() {
    return declareConversion({.id = "fp16",
                              .title = "Convert to FP16",
                              .help = "Convert weights and computation to FP16, except what needs FP32",
                              .reach = Reach::Pass,
                              .flag = "--fp-to-fp16"})
        .toggle(&Conversion::calibrates,
                {"calibrate", "Also keep in FP32 what the sample inputs need to meet the tolerance"})
        .decibels(&Conversion::minSnr, kMinSnr)
        .menu({.selects = "exclude_tensors", .icon = "half", .toolText = "FP16"})
        .appliedBy(convertToHalf<ElementType::Float16>);
}

EditKind bf16Edit() {
    return declareConversion({.id = "bf16",
                              .title = "Convert to BF16",
                              .help = "Convert weights and computation to BF16, except what needs FP32",
                              .reach = Reach::Pass,
                              .flag = "--fp-to-bf16"})
        .decibels(&Conversion::minSnr, kMinSnr)
        .menu({.selects = "exclude_tensors"})
        .appliedBy(convertToHalf<ElementType::BFloat16>);
}

}  // namespace scalpel
