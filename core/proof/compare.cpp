#include "core/proof/compare.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/io/load.h"
#include "core/model/address.h"
#include "core/proof/shared_inputs.h"
#include "core/proof/test_case.h"

namespace scalpel {
namespace {

using Verdict = Difference::Verdict;

std::vector<ValueRef> halfTensors(const Shapes& shapes) {
    std::vector<ValueRef> tensors = watchableTensors(shapes);
    std::erase_if(tensors,
                  [&](ValueRef value) { return shapes.fact(value).element != ElementType::Float16; });
    return tensors;
}

std::optional<Datum> resultOf(const Trial& trial, ValueRef value) {
    const Value& entry = trial.snapshot->index().value(value);
    const auto output = std::ranges::find(trial.outputs, entry.name, &Datum::name);
    if (entry.scope == kMainScope && output != trial.outputs.end()) return *output;
    const auto seen = trial.seen.find(value);
    return seen == trial.seen.end() || !seen->second.values ? std::nullopt
                                                            : std::optional(Datum{{}, {seen->second.values}});
}

void record(Comparison& comparison, const std::string& name, const Difference& difference) {
    const auto known = std::ranges::find(comparison.outputs, name, &Comparison::Output::name);
    if (known == comparison.outputs.end()) return comparison.outputs.push_back({name, difference});
    known->difference = worse(known->difference, difference);
}

class Comparer {
public:
    Comparer(const SnapshotPtr& reference, const SnapshotPtr& later, const CompareOptions& options,
             const Progress& progress)
        : a_(reference),
          b_(later),
          options_(options),
          progress_(progress),
          same_(sameTensors(a_->index(), b_->index())) {}

    Comparison run() {
        const std::vector<ValueRef> wanted = wantedTensors();
        for (const SharedInputs& inputs :
             shareInputs(a_, b_, same_, options_.inputs, result_.report, progress_)) {
            const auto [parts, second] = runBoth(inputs, wanted);
            if (!result_.failure.empty() && result_.failedNode == kNone) break;
            for (const ValueRef value : result_.failure.empty() ? wanted : std::vector<ValueRef>())
                record(result_, std::string(b_->index().value(value).name), measure(parts, second, value));
            if (!result_.differs()) continue;
            findDivergence(inputs);
            break;
        }
        for (const std::string& name : lacking_)
            record(result_, name, {Verdict::Different, "the other model does not return it"});
        const auto draws = [&](const IndexedNode& entry) { return isRandom(a_->shapes(progress_), entry); };
        if (std::ranges::any_of(a_->index().nodes(), draws))
            result_.report.notes.emplace_back(
                "Random operators of the same name were given the same seed. Without that, two runs differ.");
        return std::move(result_);
    }

private:
    std::vector<ValueRef> wantedTensors() {
        std::vector<ValueRef> wanted = b_->index().scope(kMainScope).outputs;
        for (const ValueRef output :
             options_.wantsAllOutputs ? a_->index().scope(kMainScope).outputs : std::vector<ValueRef>()) {
            const bool isCovered =
                std::ranges::any_of(wanted, [&](ValueRef value) { return same_[value] == output; });
            if (!isCovered) lacking_.emplace_back(a_->index().value(output).name);
        }
        return wanted;
    }

    std::pair<std::vector<Trial>, Trial> runBoth(const SharedInputs& inputs,
                                                 const std::vector<ValueRef>& watched) {
        Watch first{halfTensors(a_->shapes(progress_))};
        for (const ValueRef value : watched) {
            if (same_[value] != kNone) first.forValues.push_back(same_[value]);
        }
        std::vector<Trial> parts;
        for (const Data& feed : inputs.reference) {
            if (parts.emplace_back(runTrial(a_, feed, first, progress_)).failure.empty()) continue;
            fail("The reference model does not run on these inputs, so nothing can be compared. {}",
                 parts.back().failure);
        }
        Trial second = runTrial(b_, inputs.later, {halfTensors(b_->shapes(progress_)), watched}, progress_);
        result_.failure = second.failure;
        result_.failedNode = second.failedNode;
        return {std::move(parts), std::move(second)};
    }

    Difference measure(const std::vector<Trial>& parts, const Trial& second, ValueRef value) const {
        if (same_[value] == kNone) return {Verdict::NotCompared, "the reference has no such tensor"};
        Data pieces;
        for (const Trial& part : parts) {
            if (const auto piece = resultOf(part, same_[value])) pieces.push_back(*piece);
        }
        const auto got = resultOf(second, value);
        if (!got || pieces.size() != parts.size())
            return {Verdict::NotCompared, "its values could not be read in both models"};
        const auto joined = joinBatches(pieces, *got);
        return joined ? measureDifference(*joined, *got, options_.tolerance)
                      : Difference{Verdict::NotCompared, "it does not have the batch first"};
    }

    // An error that is small beside a tensor's largest values is rounding, so such a tensor is only second
    // choice.
    void findDivergence(const SharedInputs& inputs) {
        std::vector<ValueRef> watched = watchableTensors(b_->shapes(progress_));
        watched.append_range(b_->index().scope(kMainScope).outputs);
        std::erase_if(watched, [&](ValueRef value) { return same_[value] == kNone; });
        const auto [parts, second] = runBoth(inputs, watched);
        std::optional<std::pair<bool, uint64_t>> best;
        for (size_t i = 0; i < watched.size(); ++i) {
            progress_.report(i, watched.size());
            const Difference difference = measure(parts, second, watched[i]);
            if (difference.verdict != Verdict::NotCompared) result_.inner[watched[i]] = difference;
            if (difference.verdict != Verdict::Different) continue;
            const bool isSlight =
                !difference.isBeyondMeasure() && difference.relative <= options_.tolerance.rtol;
            const auto seen = second.seen.find(watched[i]);
            const std::pair rank(isSlight && halfTensors_,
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
    std::vector<ValueRef> same_;
    bool halfTensors_ = !halfTensors(b_->shapes(progress_)).empty();
    std::vector<std::string> lacking_;
    Comparison result_;
};

// As ONNX's own runner has it.
Tolerance toleranceOf(const Path& folder) {
    const Tolerance usual{1e-3, 1e-7};
    if (!stampOf(folder / "data.json")) return usual;
    const auto read = attempt([&] {
        const auto json = nlohmann::json::parse(wholeFile(folder / "data.json")->bytes());
        return Tolerance{json.value("rtol", usual.rtol), json.value("atol", usual.atol)};
    });
    if (!read)
        fail("Cannot read {}: it should be like {{\"rtol\": 1e-3, \"atol\": 1e-7}}.",
             quote((folder / "data.json").string()));
    return *read;
}

}  // namespace

bool Comparison::differs() const {
    return !failure.empty() || std::ranges::any_of(outputs, [](const Output& output) {
        return output.difference.verdict == Verdict::Different;
    });
}

bool Comparison::matches() const {
    return !differs() && std::ranges::any_of(outputs, [](const Output& output) {
        return output.difference.verdict == Verdict::Same;
    });
}

std::string Comparison::verdict(const ModelIndex& later) const {
    const auto count = [&](Verdict wanted) {
        return std::ranges::count(outputs, wanted,
                                  [](const Output& output) { return output.difference.verdict; });
    };
    std::string text = !failure.empty() ? failure
                       : differs()  ? formatted("The results differ in {} of {}.", count(Verdict::Different),
                                                counted(outputs.size(), "output"))
                       : !matches() ? "No output could be compared."
                       : count(Verdict::NotCompared) > 0
                           ? formatted("Of {}, {} could not be compared. The rest match.",
                                       counted(outputs.size(), "output"), count(Verdict::NotCompared))
                           : "The results match.";
    if (firstDivergence == kNone) return text;
    const NodeRef producer = later.value(firstDivergence).producer;
    return formatted(
        "{}\nThe first tensor that diverges is {}{}: {}.", text, quote(addressOf(later, firstDivergence)),
        producer == kNone ? ""
                          : ", from " + (later.node(producer).node->name.empty()
                                             ? "an unnamed " + printable(later.node(producer).node->op)
                                             : describe(*later.node(producer).node)),
        describe(inner.at(firstDivergence)));
}

Comparison compareModels(const SnapshotPtr& reference, const SnapshotPtr& later,
                         const CompareOptions& options, const Progress& progress) {
    return Comparer(reference, later, options, progress).run();
}

Comparison checkTestCase(const SnapshotPtr& snapshot, const Path& folder, const Progress& progress) {
    Comparison comparison;
    const std::vector<Data> feeds = makeInputs(snapshot->index(), {.files = {folder}}, comparison.report);
    const std::vector<Path> sets = dataSetsOf(folder);
    for (size_t i = 0; i < sets.size() && comparison.failure.empty(); ++i) {
        const Trial trial = runTrial(snapshot, feeds[i], {}, progress);
        comparison.failure = trial.failure;
        comparison.failedNode = trial.failedNode;
        const Data stored = readDataSet(sets[i], "output", snapshot->model()->graph->outputs);
        for (const Datum& output : trial.outputs) {
            const auto wanted = std::ranges::find(stored, output.name, &Datum::name);
            Difference difference = wanted == stored.end()
                                        ? Difference{Verdict::NotCompared, "no values are stored for it"}
                                        : measureDifference(*wanted, output, toleranceOf(folder));
            // Here, to be empty or NaN is what the case asks for.
            if (wanted != stored.end() && difference.verdict == Verdict::NotCompared)
                difference.verdict = Verdict::Same;
            record(comparison, output.name, difference);
        }
    }
    return comparison;
}

Tolerance usualTolerance(const Snapshot& reference, const Snapshot& later, const Progress& progress) {
    return halfTensors(reference.shapes(progress)).size() != halfTensors(later.shapes(progress)).size()
               ? kHalfTolerance
               : Tolerance();
}

}  // namespace scalpel
