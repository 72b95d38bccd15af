#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/edit/pass_report.h"
#include "core/edit/precision/exclusions.h"
#include "core/edit/quantize/static_plan.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

using Mode = Scheme::Mode;
using Target = Scheme::Target;

struct Quantising : Exclusions {
    std::string mode;
    std::string target = "onnxruntime";
    std::string calibration = "minmax";
    std::string activationBits = "8";
    std::optional<int64_t> blockSize;
    std::optional<double> minSnr;
    std::optional<StringList> ranges;
    StringList calibrated;
};

Scheme schemeOf(const Quantising& settings) {
    Scheme scheme;
    if (settings.mode != "int8") scheme.mode = settings.mode == "int4" ? Mode::Int4 : Mode::Dynamic;
    if (settings.target != "onnxruntime")
        scheme.target = settings.target == "qnn" ? Target::Qnn : Target::TensorRt;
    if (settings.activationBits == "16") scheme.activationBits = 16;
    scheme.blockSize = settings.blockSize.value_or(scheme.target == Target::TensorRt ? 64 : 32);

    if (scheme.mode == Mode::Dynamic && scheme.target != Target::OnnxRuntime)
        fail(
            "Dynamic INT8 is for ONNX Runtime. TensorRT and QNN need the ranges beforehand, so choose int8.");
    if (scheme.mode == Mode::Int4 && scheme.target == Target::Qnn)
        fail("INT4 in blocks is for ONNX Runtime and TensorRT. For QNN, choose int8.");
    if (scheme.mode != Mode::Static && (scheme.activationBits == 16 || settings.calibration != "minmax"))
        fail("Only int8 has a calibration and a choice of bits for its activations, and {} has neither.",
             settings.mode);
    if (scheme.activationBits == 16 && scheme.target == Target::TensorRt)
        fail("TensorRT has no 16-bit integer activations.");
    if (settings.blockSize && scheme.mode != Mode::Int4) fail("Only int4 has a block size.");
    // ONNX Runtime loads larger blocks, and then computes garbage.
    const Integers sizes =
        scheme.target == Target::TensorRt ? Integers{64, 128} : Integers{16, 32, 64, 128, 256};
    if (!std::ranges::contains(sizes, scheme.blockSize))
        fail("The block size for {} is a power of two from {} to {}, not {}.", settings.target, sizes.front(),
             sizes.back(), scheme.blockSize);
    return scheme;
}

std::string_view nameOf(const Scheme& scheme) {
    if (scheme.mode == Mode::Static) return "INT8";
    return scheme.mode == Mode::Int4 ? "INT4" : "dynamic INT8";
}

Ranges findRanges(Draft& draft, const QuantisingJob& job, const Quantising& settings,
                  const Sampling& sampling) {
    if (job.scheme.mode != Mode::Static) return {};
    if (settings.ranges) {
        draft.report.notes.emplace_back(
            "The ranges are those of the recipe. For other weights, take them out of it and give inputs.");
        return parseRanges(job.index(), *settings.ranges);
    }
    Calibration method = Calibration::MinMax;
    if (settings.calibration != "minmax")
        method = settings.calibration == "mse" ? Calibration::LeastSquares : Calibration::Percentile;
    const Ranges ranges = calibrateRanges(job, planStatic(job, nullptr, {}, draft.progress()).tensors(),
                                          method, sampling.samples, draft.report, draft.progress());
    sampling.recorded.set("ranges", formatRanges(job.index(), ranges));
    return ranges;
}

bool hasHalfWeight(const ModelIndex& index, NodeRef node) {
    return std::ranges::any_of(index.node(node).inputs, [&](ValueRef input) {
        const TensorPtr weight = input == kNone ? nullptr : index.storedValue(input);
        return weight && isFloat(weight->element) && traits(weight->element).bits == 16;
    });
}

struct Outcome {
    NodeSet quantised;
    Reasons reasons;
};

Outcome write(Draft& draft, const QuantisingJob& job, const Ranges& ranges, const NodeSet& kept) {
    Outcome outcome{{std::from_range, std::views::keys(job.weighted)}, job.reasons};
    if (job.scheme.mode == Mode::Static) {
        StaticPlan plan = planStatic(job, &ranges, kept, draft.progress());
        writeStatic(draft, job, plan, ranges);
        outcome.quantised = std::move(plan.nodes);
        outcome.reasons.merge(plan.reasons);
    } else {
        (job.scheme.mode == Mode::Int4 ? writeInt4 : writeDynamic)(draft, job, kept);
    }
    for (const NodeRef node : kept) {
        outcome.quantised.erase(node);
        outcome.reasons[node] = kNeededBySamples;
    }
    for (const auto& [node, reason] : outcome.reasons) draft.node(node).remark = reason;
    removeOrphans(draft, job.index());
    return outcome;
}

// For ONNX Runtime and TensorRT, the nodes between the layers follow those.
std::vector<NodeRef> candidatesOf(const QuantisingJob& job, const Ranges& ranges, const NodeSet& kept,
                                  const Progress& progress) {
    std::vector<NodeRef> nodes(std::from_range, std::views::keys(job.weighted));
    if (job.scheme.mode == Mode::Static) nodes.assign_range(planStatic(job, &ranges, kept, progress).nodes);
    std::erase_if(nodes, [&](NodeRef node) {
        return kept.contains(node) || (job.scheme.target != Target::Qnn && !job.weighted.contains(node));
    });
    return nodes;
}

void report(Draft& draft, const QuantisingJob& job, const Outcome& outcome, const ModelIndex& before) {
    OperatorCounts counts;
    for (const NodeRef node : outcome.quantised) ++counts[job.index().node(node).node->op];
    if (counts.empty()) {
        draft.report.warnings.emplace_back(
            "Nothing was quantised. That takes a convolution, a matrix product or an embedding with a "
            "float32 weight.");
    } else {
        // The outcome comes first, since the window shows one line.
        const StringList steps = std::exchange(draft.report.notes, {});
        reportChange(draft, formatted("Quantised to {}", nameOf(job.scheme)), before);
        draft.report.notes.push_back(formatted("In integers: {}.", listCounts(counts)));
        draft.report.notes.append_range(steps);
    }
    LeftAlone left;
    for (const auto& [node, reason] : outcome.reasons)
        left[reason].push_back(describe(*job.index().node(node).node));
    const auto isHalf = [&](NodeRef node) { return hasHalfWeight(job.index(), node); };
    const bool leavesHalves = std::ranges::any_of(outcome.reasons | std::views::keys, isHalf);
    reportLeft(draft, left, leavesHalves ? "unquantised" : "in FP32");
    if (job.scheme.activationBits == 16 && job.scheme.target == Target::OnnxRuntime)
        draft.report.warnings.emplace_back(
            "ONNX Runtime's CPU provider has no kernels for 16-bit activations, so there the model is "
            "smaller but not faster.");
}

void quantize(Draft& draft, const Quantising& settings, const Sampling& sampling) {
    const Scheme scheme = schemeOf(settings);
    const SnapshotPtr before = draft.snapshot();
    if (!before->model()->training.empty())
        fail("A model with training information cannot be quantised: its training graphs would not fit it.");
    const QuantisingJob job = prepareQuantising(draft, scheme, findExcluded(draft, settings));
    const Ranges ranges = findRanges(draft, job, settings, sampling);
    NodeSet kept = readKept(job.index(), settings.calibrated);
    if (settings.minSnr) {
        // The CPU runs the other targets' forms with fusions that those do not have.
        const bool isForCpu = scheme.target == Target::OnnxRuntime;
        const Lowering lowering{
            nameOf(scheme), job.snapshot, candidatesOf(job, ranges, kept, draft.progress()),
            [&](Draft& trial, NodeSet more) {
                more.insert_range(kept);
                write(trial, job, ranges, more);
            },
            isForCpu ? SessionOptions::Optimisation::All : SessionOptions::Optimisation::None};
        kept.merge(
            findDamagingNodes(lowering, *settings.minSnr, sampling.samples, draft.report, draft.progress()));
        recordKept(sampling.recorded, job.index(), kept);
    }
    report(draft, job, write(draft, job, ranges, kept), before->index());
}

}  // namespace

EditKind quantizeEdit() {
    Declaration<Quantising> declaration({.id = "quantize",
                                         .title = "Quantise",
                                         .help = "Store weights as integers, and compute in those",
                                         .reach = Reach::Pass});
    declaration
        .choice(&Quantising::mode,
                {.key = "to",
                 .help = "Quantise: int8 needs real sample inputs, and the others need none",
                 .placeholder = "int8|int8-dynamic|int4",
                 .isRequired = true})
        .choice(&Quantising::target, {"for", "Who is to run the model", "onnxruntime|tensorrt|qnn"})
        .choice(&Quantising::calibration,
                {"calibration",
                 "For int8: cover all values, all but the rarest, or what gives the least squared error",
                 "minmax|percentile|mse", "--calibration"})
        .choice(&Quantising::activationBits,
                {"activation_bits", "For int8: the width of the activations", "8|16"})
        .integer(&Quantising::blockSize,
                 {"block_size", "For int4: how many weights share a scale (default 32, or 64 for TensorRT)"})
        .decibels(&Quantising::minSnr, kMinSnr);
    return declareExclusions(declaration)
        .list(&Quantising::ranges,
              {.key = "ranges",
               .help = "What calibration found, as TENSOR=LOW,HIGH. Scalpel writes this key",
               .isRecorded = true})
        .list(&Quantising::calibrated, kCalibrated)
        .menu({.text = "&Quantise…", .selects = "exclude_tensors", .hasOwnForm = true})
        .appliedBy(quantize);
}

}  // namespace scalpel
