#include "core/proof/compare.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/user_json.h"
#include "core/model/address.h"
#include "core/model/reach.h"
#include "core/model/selectors.h"
#include "core/proof/quantised.h"
#include "core/proof/shared_inputs.h"
#include "core/proof/shared_seeds.h"
#include "core/proof/test_case.h"
#include "core/rewrite/emulation.h"
#include "core/runtime/loading.h"

namespace scalpel {
namespace {

using Verdict = Difference::Verdict;

constexpr std::string_view kReferenceFails =
    "The reference model does not run on these inputs, so nothing can be compared.";

std::optional<Datum> resultOf(const RunRecord& observed, ValueRef value) {
    const Value& entry = observed.snapshot->index().value(value);
    const auto output = std::ranges::find(observed.outputs, entry.name, &Datum::name);
    if (entry.scope == kMainScope && output != observed.outputs.end()) return *output;
    const auto seen = observed.seen.find(value);
    return seen == observed.seen.end() || !seen->second.values
               ? std::nullopt
               : std::optional(Datum{{}, {seen->second.values}});
}

TensorPtr valuesOf(const RunRecord& observed, ValueRef value) {
    const std::optional<Datum> result = value == kNone ? std::nullopt : resultOf(observed, value);
    return result ? result->tensor() : nullptr;
}

void watchWithScale(Watch& watch, const ModelIndex& index, ValueRef value) {
    watch.forValues.push_back(value);
    const std::optional<Quantisation> how = findQuantisation(index, value);
    if (!how) return;
    watch.forValues.push_back(how->scale);
    if (how->zeroPoint != kNone) watch.forValues.push_back(how->zeroPoint);
}

// Null unless the tensor holds codes.
TensorPtr dequantisedResult(const RunRecord& observed, ValueRef value) {
    const std::optional<Quantisation> how = findQuantisation(observed.snapshot->index(), value);
    if (!how) return nullptr;
    const TensorPtr codes = valuesOf(observed, value);
    const TensorPtr scale = valuesOf(observed, how->scale);
    const TensorPtr zeroPoint = valuesOf(observed, how->zeroPoint);
    if (!codes || !scale || (how->zeroPoint != kNone && !zeroPoint)) return nullptr;
    return dequantise(codes, *how, *scale, zeroPoint);
}

// The distance between two neighbouring codes, or 0 if the tensor holds none.
double quantisationStep(const RunRecord& observed, ValueRef value) {
    const std::optional<Quantisation> how = findQuantisation(observed.snapshot->index(), value);
    const auto scale = how ? observed.seen.find(how->scale) : observed.seen.end();
    return scale == observed.seen.end() ? 0 : static_cast<double>(largestMagnitude(scale->second.statistics));
}

void record(std::vector<Comparison::Output>& list, const Comparison::Output& output,
            const Tolerance& tolerance) {
    const auto known = std::ranges::find(list, output.name, &Comparison::Output::name);
    if (known == list.end()) return list.push_back(output);
    known->difference = worse(known->difference, output.difference, tolerance);
}

Pairing pairModels(const Snapshot& reference, const Snapshot& later, const CompareOptions& options,
                   const Progress& progress) {
    return options.history.empty() ? pairByLikeness(reference, later, progress)
                                   : pairByHistory(reference.index(), later.index(), options.history);
}

class Comparer {
public:
    Comparer(const SnapshotPtr& reference, const SnapshotPtr& later, const CompareOptions& options,
             const Progress& progress)
        : a_(reference),
          b_(later),
          options_(options),
          progress_(progress),
          pairing_(pairModels(*a_, *b_, options, progress)),
          same_(pairing_.values),
          seeds_(shareSeeds(a_->shapes(progress), b_->shapes(progress), pairing_)) {}

    Comparison run() {
        const SharedInputSets inputs =
            shareInputs(a_, b_, pairing_, options_.inputs, result_.report, progress_);
        result_.inputs = inputs.origin;
        requireTolerancesMeetOutputs();
        result_.tolerance = options_.tolerance;
        if (!inputs.guessed.empty())
            guessAdvice_ = formatted(
                "Only the reference has {}. If the other model has a value built in, give that value in a "
                "file.",
                quoteSome(inputs.guessed));
        if (!findClamps(b_->index()).empty()) gauge_.emplace(*b_, progress_);
        watch(comparedTensors());
        const SharedInputs* last = nullptr;
        for (const SharedInputs& set : inputs.sets) {
            compareOn(*(last = &set));
            // A signal-to-noise ratio is of all sets together.
            if (options_.tolerance.minSnr ? !result_.failure.empty() : result_.differs()) break;
        }
        const bool failsUnoptimised = !result_.failure.empty() && result_.failedNode == kNone;
        if (last && !failsUnoptimised && (result_.differs() || options_.measuresInner)) findDivergence(*last);
        referenceRuns_.reset();
        laterRuns_.reset();
        if (gauge_) result_.sizes = gauge_->readings();
        if (result_.differs() && !guessAdvice_.empty()) result_.report.warnings.push_back(guessAdvice_);
        accountForOtherOutputs();
        noteRandomness(inputs.sets.front());
        if (!providerNote_.empty())
            result_.report.notes.push_back("The reference ran on the CPU. Of the other model, " +
                                           providerNote_);
        if (options_.triesLoading && !failsUnoptimised) tryLoading();
        if (options_.measuresCost) measureCosts(inputs.sets.front());
        return std::move(result_);
    }

private:
    const std::vector<ValueRef>& outputs() const { return b_->index().scope(kMainScope).outputs; }

    // Going up from each output that the reference lacks.
    std::vector<ValueRef> findLastShared() const {
        const ModelIndex& index = b_->index();
        std::vector<ValueRef> open = outputs();
        std::erase_if(open, [&](ValueRef output) { return same_[output] != kNone; });
        std::set<ValueRef> visited(outputs().begin(), outputs().end());
        std::vector<ValueRef> shared;
        while (!open.empty()) {
            const ValueRef value = open.back();
            open.pop_back();
            const NodeRef maker = index.value(value).producer;
            if (maker == kNone || index.constant(value)) continue;
            if (same_[value] != kNone) {
                shared.push_back(value);
                continue;
            }
            for (const auto* reads : {&index.node(maker).inputs, &index.node(maker).captures}) {
                for (const ValueRef read : *reads) {
                    if (read != kNone && visited.insert(read).second) open.push_back(read);
                }
            }
        }
        std::ranges::sort(shared);
        return shared;
    }

    std::vector<ValueRef> comparedTensors() const {
        std::vector<ValueRef> tensors = outputs();
        tensors.append_range(lastShared_);
        return tensors;
    }

    void compareOn(const SharedInputs& inputs) {
        const auto [parts, second] = runBoth(inputs);
        if (!result_.failure.empty() && result_.failedNode == kNone) return;
        const auto entryFor = [&](ValueRef value) {
            return Comparison::Output{std::string(b_->index().value(value).name),
                                      measure(parts, second, value),
                                      same_[value] == kNone ? "" : addressOf(a_->index(), same_[value])};
        };
        if (result_.failure.empty()) {
            for (const ValueRef value : outputs())
                record(result_.outputs, entryFor(value), options_.tolerance);
            for (const ValueRef value : lastShared_)
                record(result_.lastShared, entryFor(value), options_.tolerance);
        }
    }

    // The reference's outputs that nothing was held against.
    void accountForOtherOutputs() {
        const ModelIndex& index = a_->index();
        std::set<ValueRef> covered;
        std::vector<ValueRef> cut;
        for (const ValueRef value : comparedTensors()) {
            if (same_[value] == kNone) continue;
            covered.insert(same_[value]);
            const bool wasNoEnd = !index.value(same_[value]).isOutput;
            if (wasNoEnd && index.value(same_[value]).producer != kNone) cut.push_back(same_[value]);
        }
        const std::vector<bool> isAfterCut = findDownstream(index, cut);
        for (const ValueRef output : index.scope(kMainScope).outputs) {
            if (covered.contains(output)) continue;
            const Value& value = index.value(output);
            const bool isCutAway = value.producer != kNone && isAfterCut[value.producer];
            if (isCutAway || !options_.wantsAllOutputs) {
                result_.leftOut.emplace_back(value.name);
            } else {
                result_.outputs.push_back(
                    {std::string(value.name), {Verdict::Different, "the other model does not return it"}});
            }
        }
    }

    void noteRandomness(const SharedInputs& inputs) {
        if (randomNodes(a_->shapes(progress_)).empty()) return;
        result_.report.notes.emplace_back(
            "Each random operator was given the same seed in both models. Without that, two runs differ.");
        if (inputs.reference.size() > 1)
            result_.report.warnings.emplace_back(
                "The reference takes the batch in parts, so its random operators draw other numbers all the "
                "same.");
    }

    void measureCosts(const SharedInputs& inputs) {
        const bool runs = result_.failure.empty();
        result_.costs = {
            costOf(a_, runs ? std::span(inputs.reference) : std::span<const Data>(), {}, progress_),
            costOf(b_, std::span(&inputs.later, runs ? 1 : 0), provider_, progress_)};
    }

    void tryLoading() {
        const auto failure = findLoadFailure(*b_->model(), b_->workers(), progress_);
        if (!failure) {
            result_.report.warnings.push_back(
                "It is unknown whether the model loads with the default optimisations. " +
                failure.error().message);
            return;
        }
        if (!*failure) return;
        if (lacksKernel(**failure) && computesInBFloat16(b_->shapes(progress_))) {
            result_.report.warnings.emplace_back(kNoBFloat16Kernels);
            return;
        }
        result_.loadFailure = **failure;
        const auto earlier = findLoadFailure(*a_->model(), a_->workers(), progress_);
        if (!earlier) return;
        if (!*earlier) {
            result_.loadFailure += "\nThe reference does load.";
        } else if (*earlier == *failure) {
            result_.loadFailure += "\nThe reference fails in the same way.";
        } else {
            result_.loadFailure += "\nThe reference fails too. " + **earlier;
        }
    }

    [[noreturn]] void failAtReference(const RunRecord& observed) const {
        fail("{} {}\nInputs: {}.{}{}", kReferenceFails, observed.failure, describe(result_.inputs),
             blameMadeUp(result_.inputs), guessAdvice_.empty() ? "" : " " + guessAdvice_);
    }

    // From here on, runs keep these tensors of the later model, and their counterparts.
    void watch(const std::vector<ValueRef>& watched) {
        Watch inReference{.forRounding = halfTensors(a_->shapes(progress_))};
        Watch inLater{.forRounding = halfTensors(b_->shapes(progress_))};
        for (const ValueRef value : watched) {
            if (same_[value] == kNone) continue;
            watchWithScale(inReference, a_->index(), same_[value]);
            watchWithScale(inLater, b_->index(), value);
        }
        if (gauge_) gauge_->addTo(inLater);
        referenceRuns_.emplace(a_, inReference, progress_);
        laterRuns_.emplace(b_, inLater, progress_, seeds_, SessionOptions{.provider = provider_});
    }

    std::pair<std::vector<RunRecord>, RunRecord> runBoth(const SharedInputs& inputs) {
        std::vector<RunRecord> parts;
        for (const Data& feed : inputs.reference) {
            parts.push_back(referenceRuns_->run(feed));
            if (!parts.back().failure.empty()) failAtReference(parts.back());
        }
        RunRecord second = laterRuns_->run(inputs.later);
        if (gauge_) gauge_->read(second);
        if (providerNote_.empty()) providerNote_ = second.providerNote;
        result_.failure = second.failure;
        result_.failedNode = second.failedNode;
        return {std::move(parts), std::move(second)};
    }

    // Codes of one type are compared as they are only where the caller gets them so.
    bool dequantiseUnlike(const std::vector<RunRecord>& parts, const RunRecord& second, ValueRef value,
                          Data& pieces, Datum& got) const {
        if (!got.tensor() || !pieces.front().tensor()) return false;
        const TensorPtr numbers = dequantisedResult(second, value);
        const bool areBothCodes = numbers && dequantisedResult(parts.front(), same_[value]);
        const bool haveSameType = got.tensor()->element == pieces.front().tensor()->element;
        if (haveSameType && (isOutput(value) || !areBothCodes)) return false;
        bool hasChanged = numbers != nullptr;
        if (numbers) got.tensors = {numbers};
        for (size_t i = 0; i < parts.size(); ++i) {
            const TensorPtr piece = dequantisedResult(parts[i], same_[value]);
            if (piece) pieces[i].tensors = {piece};
            hasChanged |= piece != nullptr;
        }
        return hasChanged;
    }

    bool isOutput(ValueRef value) const {
        return b_->index().value(value).isOutput && b_->index().value(value).scope == kMainScope;
    }

    Tolerance toleranceFor(ValueRef value) const {
        const Tolerance& given = options_.tolerance;
        return isOutput(value) ? given.of(b_->index().value(value).name)
                               : Tolerance{given.rtol, given.atol, {}, {}, given.minSnr};
    }

    void requireTolerancesMeetOutputs() const {
        const std::vector<ValueInfo>& outputs = b_->model()->graph->outputs;
        for (const auto* own : {&options_.tolerance.ownRtols, &options_.tolerance.ownAtols}) {
            for (const auto& [name, value] : *own) {
                const auto isMeant = [&](const ValueInfo& output) {
                    return matchesPattern(name, output.name);
                };
                if (std::ranges::none_of(outputs, isMeant))
                    fail("There is a tolerance for {}, which is not an output.", quote(name));
            }
        }
    }

    Difference measure(const std::vector<RunRecord>& parts, const RunRecord& second, ValueRef value) const {
        if (same_[value] == kNone) return {Verdict::NotCompared, "the reference has no such tensor"};
        Data pieces;
        for (const RunRecord& part : parts) {
            if (const auto piece = resultOf(part, same_[value])) pieces.push_back(*piece);
        }
        auto got = resultOf(second, value);
        if (!got || pieces.size() != parts.size())
            return {Verdict::NotCompared, "its values could not be read in both models"};
        const bool isDequantised = hasCodes_ && dequantiseUnlike(parts, second, value, pieces, *got);
        const auto joined = joinBatches(pieces, *got);
        if (!joined) return {Verdict::NotCompared, "it does not have the batch first"};
        const bool isUnlike = joined->tensor() && got->tensor() &&
                              isFloat(joined->tensor()->element) != isFloat(got->tensor()->element);
        if (hasCodes_ && isUnlike && !isOutput(value))
            return {Verdict::NotCompared, "it is quantised, and its scale is unknown"};
        Difference difference = measureDifference(*joined, *got, toleranceFor(value));
        if (isDequantised) difference.remark += difference.remark.empty() ? "dequantised" : "; dequantised";
        return difference;
    }

    // In FP16, an error that is small beside the tensor's largest values. In codes, one of at most a step.
    bool isRounding(const Difference& difference, const RunRecord& first, const RunRecord& second,
                    ValueRef value) const {
        if (difference.isBeyondMeasure()) return false;
        const double step = std::max(quantisationStep(first, same_[value]), quantisationStep(second, value));
        return difference.absolute <= step || (hasHalves_ && difference.relative <= options_.tolerance.rtol);
    }

    // A tensor whose error is only rounding is second choice.
    void findDivergence(const SharedInputs& inputs) {
        std::vector<ValueRef> watched = watchableTensors(b_->shapes(progress_));
        watched.append_range(outputs());
        std::erase_if(watched, [&](ValueRef value) { return same_[value] == kNone; });
        watch(watched);
        const auto [parts, second] = runBoth(inputs);
        std::optional<std::pair<bool, uint64_t>> best;
        for (size_t i = 0; i < watched.size(); ++i) {
            progress_.report(i, watched.size());
            const Difference difference = measure(parts, second, watched[i]);
            if (difference.verdict != Verdict::NotCompared) result_.inner[watched[i]] = difference;
            if (difference.verdict != Verdict::Different || !result_.differs()) continue;
            const auto seen = second.seen.find(watched[i]);
            const std::pair rank(isRounding(difference, parts.front(), second, watched[i]),
                                 seen == second.seen.end() ? UINT64_MAX : seen->second.order);
            if (best && rank >= *best) continue;
            best = rank;
            result_.firstDivergence = watched[i];
        }
    }

    const SnapshotPtr& a_;
    const SnapshotPtr& b_;
    const CompareOptions& options_;
    const Progress& progress_;
    Pairing pairing_;
    const std::vector<ValueRef>& same_;
    SeedNames seeds_;
    Provider provider_ = chosenExtensions().provider;
    std::vector<ValueRef> lastShared_ = findLastShared();
    bool hasHalves_ = !halfTensors(b_->shapes(progress_)).empty();
    bool hasCodes_ = isQuantised(a_->index()) || isQuantised(b_->index());
    std::optional<SizeGauge> gauge_;
    std::optional<Recorder> referenceRuns_;
    std::optional<Recorder> laterRuns_;
    std::string guessAdvice_;
    std::string providerNote_;
    Comparison result_;
};

// As ONNX's own runner has it.
Tolerance toleranceOf(const Path& folder) {
    Tolerance usual{1e-3, 1e-7};
    if (!stampOf(folder / "data.json")) return usual;
    const auto read = attempt([&] {
        const auto json = parseUserJson(readUserText(folder / "data.json"));
        requireObject(json, "it");
        for (const char* key : {"rtol", "atol"}) {
            if (json.contains(key) && !json[key].is_number()) failExpecting(json[key], key, "a number");
        }
        return Tolerance{json.value("rtol", usual.rtol), json.value("atol", usual.atol)};
    });
    if (!read)
        fail("Cannot read {}: {} It should be like {{\"rtol\": 1e-3, \"atol\": 1e-7}}.",
             quote((folder / "data.json").string()), withFullStop(read.error().message));
    return *read;
}

}  // namespace

Comparison compareModels(const SnapshotPtr& reference, const SnapshotPtr& later,
                         const CompareOptions& options, const Progress& progress) {
    const auto compare = [&](const CompareOptions& chosen) {
        Result<Comparison> comparison =
            attempt([&] { return Comparer(reference, later, chosen, progress).run(); });
        progress.throwIfCancelled();
        return comparison;
    };
    Result<Comparison> usual = compare(options);
    const bool isMadeUp = options.inputs.files.empty() && !options.inputs.records;
    if (usual || !isMadeUp || !usual.error().message.starts_with(kReferenceFails))
        return orThrow(std::move(usual));

    // A model of sound needs a whole window of samples.
    constexpr int64_t kWindowLength = 512;
    CompareOptions longer = options;
    longer.inputs.sample.windowLength = kWindowLength;
    Result<Comparison> second = compare(longer);
    if (!second) return orThrow(std::move(usual));
    second->report.notes.push_back(
        formatted("The reference does not run at the usual sizes. So an open last dimension is {}, and other "
                  "open ones are 1.",
                  kWindowLength));
    return std::move(*second);
}

Comparison checkTestCase(const SnapshotPtr& snapshot, const Path& folder, const Progress& progress) {
    Comparison comparison;
    const auto [feeds, origin] = loadInputs(snapshot->index(), {.files = {folder}}, comparison.report);
    comparison.inputs = origin;
    comparison.tolerance = toleranceOf(folder);
    const std::vector<Path> sets = dataSetsOf(folder);
    Recorder recorder(snapshot, {}, progress, {}, {.provider = chosenExtensions().provider});
    for (size_t i = 0; i < sets.size() && comparison.failure.empty(); ++i) {
        const RunRecord observed = recorder.run(feeds[i]);
        comparison.failure = observed.failure;
        comparison.failedNode = observed.failedNode;
        const Data stored = readDataSet(sets[i], "output", snapshot->model()->graph->outputs);
        for (const Datum& output : observed.outputs) {
            const auto wanted = std::ranges::find(stored, output.name, &Datum::name);
            Difference difference = wanted == stored.end()
                                        ? Difference{Verdict::NotCompared, "no values are stored for it"}
                                        : measureDifference(*wanted, output, comparison.tolerance);
            // Here, to be empty or NaN is what the case asks for.
            if (wanted != stored.end() && difference.verdict == Verdict::NotCompared)
                difference.verdict = Verdict::Same;
            record(comparison.outputs, {output.name, difference, wanted == stored.end() ? "" : output.name},
                   comparison.tolerance);
        }
    }
    return comparison;
}

Tolerance usualTolerance(const Snapshot& reference, const Snapshot& later, const Progress& progress) {
    if (computesInBFloat16(reference.shapes(progress)) != computesInBFloat16(later.shapes(progress)))
        return kCoarseTolerance;
    return halfTensors(reference.shapes(progress)).size() != halfTensors(later.shapes(progress)).size()
               ? kHalfTolerance
               : Tolerance();
}

}  // namespace scalpel
