#include "core/proof/noise.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/model/floats.h"

namespace scalpel {
namespace {

constexpr double kWorstShare = 10;

struct Power {
    double signal = 0;
    double noise = 0;

    void add(std::span<const float> right, std::span<const float> got) {
        for (size_t i = 0; i < right.size(); ++i) {
            if (!std::isfinite(right[i])) continue;
            const double error = double{right[i]} - got[i];
            signal += double{right[i]} * right[i];
            noise += error * error;
        }
    }

    double share() const {
        if (noise == 0) return 0;
        return noise < signal * kWorstShare ? noise / signal : kWorstShare;  // Also for NaN.
    }
};

// The inputs may have been converted to FP16 too.
Data withInputTypesOf(const ModelIndex& index, Data feed) {
    for (Datum& datum : feed) {
        const ValueInfo* input = index.value(index.lookUp(kMainScope, datum.name)).input;
        for (TensorPtr& tensor : datum.tensors) {
            if (input && isFloat(tensor->element) && tensor->element != input->type.element)
                tensor = convertElements(tensor, input->type.element);
        }
    }
    return feed;
}

}  // namespace

NoiseMeter::NoiseMeter(SnapshotPtr reference, std::vector<Data> feeds, const Progress& progress)
    : reference_(std::move(reference)), feeds_(std::move(feeds)), progress_(progress) {
    Recorder recorder(reference_, {}, progress);
    for (const Data& feed : feeds_) expected_.push_back(recorder.outputsOf(feed));
    const std::vector<ValueRef>& outputs = reference_->index().scope(kMainScope).outputs;
    // Labels and indices count only where there is nothing else.
    for (const auto isMeant : {isFloat, isInteger}) {
        if (!parts_.empty()) break;
        for (size_t i = 0; i < outputs.size(); ++i) {
            const TensorPtr tensor = expected_.front()[i].tensor();
            if (tensor && isMeant(tensor->element)) addParts(i, outputs[i]);
        }
    }
    if (parts_.empty()) fail("The model returns no tensor of numbers, so its accuracy cannot be measured.");
}

void NoiseMeter::addParts(size_t position, ValueRef output) {
    const ModelIndex& index = reference_->index();
    const std::string name = quote(index.value(output).name);
    const NodeRef producer = index.value(output).producer;
    std::vector<Part> stretches;
    if (producer != kNone && index.node(producer).node->is("Concat")) {
        const IndexedNode& concat = index.node(producer);
        const std::vector<int64_t>& dims = expected_.front()[position].tensor()->dims;
        const std::optional<size_t> axis = normaliseAxis(concat.node->integer("axis", 0), dims.size());
        Recorder recorder(reference_, {.forStatistics = {std::from_range, concat.inputs}}, progress_);
        const RunRecord run = recorder.run(feeds_.front());
        int64_t start = 0;
        for (const ValueRef input : concat.inputs) {
            if (!axis || !run.seen.contains(input)) break;
            stretches.push_back({formatted("part {} of {}", stretches.size() + 1, name), position, axis,
                                 start, run.seen.at(input).dims.at(*axis)});
            start += stretches.back().length;
        }
        // A cache that grows has no fixed parts.
        const auto fits = [&](const Data& outputs) {
            return axis && outputs[position].tensor()->dims.at(*axis) == start;
        };
        if (!std::ranges::all_of(expected_, fits)) stretches.clear();
    }
    if (stretches.empty()) stretches.push_back({name, position});
    parts_.append_range(stretches);
}

Noise NoiseMeter::measure(const SnapshotPtr& variant, size_t count,
                          SessionOptions::Optimisation optimisation) const {
    Recorder recorder(variant, {.forRounding = halfTensors(variant->shapes(progress_))}, progress_, {},
                      {.optimisation = optimisation, .tuning = SessionOptions::Tuning::ManyRuns});
    std::vector<Power> powers(parts_.size());
    for (size_t feed = 0; feed < std::min(count, feeds_.size()); ++feed) {
        const Result<Data> outputs =
            attempt([&] { return recorder.outputsOf(withInputTypesOf(variant->index(), feeds_[feed])); });
        progress_.throwIfCancelled();
        if (!outputs) return {kWorstShare, formatted("a run that fails ({})", outputs.error().message)};
        for (size_t i = 0; i < parts_.size(); ++i) {
            const Part& part = parts_[i];
            const TensorPtr right = expected_[feed][part.output].tensor();
            const TensorPtr got = (*outputs)[part.output].tensor();
            if (!right) continue;
            if (!got || got->dims != right->dims) return {kWorstShare, part.name + ", whose shape changes"};
            const std::vector<float> rights = readFloats(*right);
            const std::vector<float> gots = readFloats(*got);
            if (!part.axis) {
                powers[i].add(rights, gots);
                continue;
            }
            const size_t inner = elementCount(std::span(right->dims).subspan(*part.axis + 1)).value_or(0);
            for (size_t at = part.start * inner; at < rights.size(); at += right->dims[*part.axis] * inner)
                powers[i].add(std::span(rights).subspan(at, part.length * inner),
                              std::span(gots).subspan(at));
        }
    }
    const auto worst = std::ranges::max_element(powers, {}, &Power::share);
    return {worst->share(), parts_[worst - powers.begin()].name};
}

}  // namespace scalpel
