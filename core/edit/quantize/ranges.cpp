#include "core/edit/quantize/ranges.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/model/address.h"
#include "core/model/floats.h"
#include "core/proof/run_record.h"
#include "core/proof/samples.h"

namespace scalpel {
namespace {

using Spreads = std::map<ValueRef, Spread>;

constexpr double kClippedShare = 1e-5;  // At each end: the 99.999th percentile.

Range percentileRange(const Spread& spread) {
    std::vector<Spread::Bin> bins = spread.bins;
    std::ranges::sort(bins, {}, &Spread::Bin::inner);
    double total = 0;
    for (const Spread::Bin& bin : bins) total += static_cast<double>(bin.count);
    const auto edgeOf = [&](auto&& inwards) {
        double passed = 0;
        for (const Spread::Bin& bin : inwards) {
            passed += static_cast<double>(bin.count);
            if (passed > total * kClippedShare) return bin.outer();
        }
        return 0.0F;
    };
    return {std::max(edgeOf(bins), spread.low), std::min(edgeOf(bins | std::views::reverse), spread.high)};
}

double squaredError(const Spread& spread, Range range, const Scheme& scheme) {
    if (scheme.isSymmetric()) range = {std::min(range.low, -range.high), std::max(range.high, -range.low)};
    const double step = (double{range.high} - range.low) / ((1 << scheme.activationBits) - 1);
    double sum = 0;
    for (const Spread::Bin& bin : spread.bins) {
        const double value = std::clamp(bin.inner() / 2 + bin.outer() / 2, spread.low, spread.high);
        const double clipped = value - std::clamp<double>(value, range.low, range.high);
        // What is nearer to zero than a step is off by no more than itself.
        const double rounded = bin.key == 0 ? 0 : std::min(value * value, step * step / 12);
        sum += static_cast<double>(bin.count) * (clipped * clipped + rounded);
    }
    return sum;
}

// Draws in both ends together, and then each alone.
Range leastSquaresRange(const Spread& spread, const Scheme& scheme) {
    constexpr int kSteps = 100;
    constexpr float kShrinkage = 0.96F;
    const Range whole{std::min(spread.low, 0.0F), std::max(spread.high, 0.0F)};
    Range best = whole;
    double least = squaredError(spread, best, scheme);
    for (const auto& [movesLow, movesHigh] : {std::pair(true, true), {true, false}, {false, true}}) {
        Range range{movesLow ? whole.low : best.low, movesHigh ? whole.high : best.high};
        for (int step = 0; step < kSteps; ++step) {
            if (const double error = squaredError(spread, range, scheme); error < least)
                std::tie(best, least) = std::tie(range, error);
            range = {range.low * (movesLow ? kShrinkage : 1), range.high * (movesHigh ? kShrinkage : 1)};
        }
    }
    return best;
}

Range rangeOf(const Spread& spread, Calibration method, const Scheme& scheme) {
    if (!spread.isFinite) return {-INFINITY, INFINITY};
    if (method == Calibration::MinMax) return {spread.low, spread.high};
    return method == Calibration::Percentile ? percentileRange(spread) : leastSquaresRange(spread, scheme);
}

// Masks and lengths can be made up well enough, but not what has a range of its own.
void requireRealInputs(const ModelIndex& index, const InputSpec& inputs) {
    Report ignored;
    const InputOrigin origin = firstInputs(index, inputs, ignored).origin;
    StringList lacking = origin.madeUp;
    if (lacking.size() < index.requiredInputs().size())
        std::erase_if(lacking, [&](const std::string& name) {
            return !isFloat(index.value(index.lookUp(kMainScope, name)).input->type.element);
        });
    if (!lacking.empty())
        fail(
            "Static INT8 needs real inputs to find the ranges, and no file gives {}. Name a folder of images "
            "or "
            "arrays with --load-inputs, or under Sample inputs in the window. Dynamic INT8 and INT4 need "
            "none.",
            quoteSome(lacking));
}

}  // namespace

Ranges calibrateRanges(const QuantisingJob& job, const std::vector<ValueRef>& tensors, Calibration method,
                       const Samples& samples, Report& report, const Progress& progress) {
    const ModelIndex& index = job.index();
    requireRealInputs(index, samples.inputs);
    if (tensors.empty()) return {};
    const bool wantsBins = method != Calibration::MinMax;
    Recorder recorder(
        job.snapshot, {.forRanges = tensors, .wantsHistograms = wantsBins}, progress, {},
        {.optimisation = SessionOptions::Optimisation::All, .tuning = SessionOptions::Tuning::ManyRuns});
    Spreads spreads;
    const InputOrigin origin = streamInputs(index, samples.inputs, report, progress, [&](const Data& feed) {
        const Result<ObservedRun> run = attempt([&] { return recorder.requireRun(feed); });
        progress.throwIfCancelled();
        if (!run)
            fail("The model does not run on the sample inputs, so it cannot be calibrated. {}",
                 run.error().message);
        for (const auto& [id, observation] : run->observations)
            spreads[static_cast<ValueRef>(id)].merge(observation.spread);
        for (const Datum& datum : feed) {
            const ValueRef input = index.lookUp(kMainScope, datum.name);
            if (std::ranges::contains(tensors, input))
                spreads[input].merge(spreadOf(readFloats(*datum.tensor()), wantsBins));
        }
    });
    Ranges ranges;
    for (const auto& [value, spread] : spreads) {
        if (!spread.isEmpty()) ranges[value] = rangeOf(spread, method, job.scheme);
    }
    report.notes.push_back(formatted("Calibrated {} on {} of inputs.", counted(ranges.size(), "tensor"),
                                     counted(origin.setCount, "set")));
    return ranges;
}

StringList formatRanges(const ModelIndex& index, const Ranges& ranges) {
    StringList words;
    for (const auto& [value, range] : ranges)
        words.push_back(formatted("{}={},{}", addressOf(index, value), range.low, range.high));
    return words;
}

Ranges parseRanges(const ModelIndex& index, const StringList& words) {
    Ranges ranges;
    for (const std::string& word : words) {
        const size_t equals = word.rfind('=');
        const StringList ends = split(word.substr(equals + 1), ',');
        const auto low = static_cast<float>(ends.size() == 2 ? parseNumber(ends[0]).value_or(NAN) : NAN);
        const auto high = static_cast<float>(ends.size() == 2 ? parseNumber(ends[1]).value_or(NAN) : NAN);
        if (equals == std::string::npos || !(low <= high))
            fail("{} does not give a range. Write it like x=-1,2.5.", quote(word));
        ranges[requireValue(index, word.substr(0, equals))] = {low, high};
    }
    return ranges;
}

}  // namespace scalpel
