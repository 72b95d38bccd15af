#include "core/edit/inputs/batch_check.h"

#include <algorithm>

#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/edit/inputs/joined_tensors.h"
#include "core/edit/inputs/spooled_run.h"
#include "core/runtime/sample_inputs.h"

namespace scalpel {
namespace {

// By value of the main graph. What follows only from the inputs' shapes belongs to no sample.
std::vector<bool> findSampleData(const ModelIndex& index) {
    std::vector<bool> isData(index.values().size());
    for (const ValueRef input : index.requiredInputs()) isData[input] = true;
    const auto holdsData = [&](ValueRef value) { return value != kNone && isData[value]; };
    for (const NodeRef node : index.scope(kMainScope).order) {
        const IndexedNode& entry = index.node(node);
        const bool readsData =
            std::ranges::any_of(entry.inputs, holdsData) || std::ranges::any_of(entry.captures, holdsData);
        if (!readsData || entry.node->isOneOf({"Shape", "Size"})) continue;
        for (const ValueRef output : entry.outputs) {
            if (output != kNone) isData[output] = true;
        }
    }
    return isData;
}

bool areAlike(const Datum& first, const Datum& second) {
    return std::ranges::equal(first.tensors, second.tensors,
                              [](const TensorPtr& a, const TensorPtr& b) { return isAlike(*a, *b); });
}

// A sequence may hold the samples' members one after the other, or members that each have the batch.
bool holdsBoth(const Datum& both, const Datum& first, const Datum& second, Joining joining) {
    const size_t count = first.tensors.size();
    if (second.tensors.size() != count) return false;
    const bool isAppended = both.isSequence && both.tensors.size() == 2 * count;
    if (!isAppended && both.tensors.size() != count) return false;
    for (size_t i = 0; i < count; ++i) {
        const Tensor& a = *first.tensors[i];
        const Tensor& b = *second.tensors[i];
        const bool isRight = isAppended ? isAlike(*both.tensors[i], a) && isAlike(*both.tensors[count + i], b)
                                        : isJoined(*both.tensors[i], a, b, joining);
        if (!isRight) return false;
    }
    return true;
}

}  // namespace

BatchCheck::BatchCheck(SnapshotPtr before, std::span<const std::string> batchedInputs, int64_t oldSize,
                       const Progress& progress)
    : before_(std::move(before)), oldSize_(oldSize), progress_(progress) {
    apart_ = attempt([&] {
        // With equal masks, a model that gives every sample the first one's mask would pass.
        std::array feeds = {sampleInputs(before_->index(), {.seed = 1}),
                            sampleInputs(before_->index(), {.seed = 2, .isPadded = true})};
        joint_ = feeds[0];
        for (size_t i = 0; i < joint_.size(); ++i) {
            if (std::ranges::contains(batchedInputs, joint_[i].name)) {
                joint_[i].tensors = {stacked(*feeds[0][i].tensor(), *feeds[1][i].tensor())};
            } else {
                feeds[1][i] = feeds[0][i];
            }
        }
        return runSpooled(before_, feeds, progress_);
    });
    progress_.throwIfCancelled();
}

BatchVerdict BatchCheck::judge(const SnapshotPtr& edited) const {
    if (!apart_) {
        return {BatchVerdict::Kind::Untried,
                "The new batch could not be tried, because the model did not run on random inputs before "
                "either: " +
                    elide(printable(trim(apart_.error().message)), 300)};
    }
    const auto together = attempt([&] { return runSpooled(edited, {&joint_, 1}, progress_).front(); });
    progress_.throwIfCancelled();
    if (!together) {
        fail(
            "The batch of {} is built into the model in a way that could not be repaired. At {}, ONNX "
            "Runtime says: {}",
            oldSize_, 2 * oldSize_, elide(printable(trim(together.error().message)), 600));
    }
    if (hasRandomNode(before_->shapes(progress_))) {
        return {BatchVerdict::Kind::Inconclusive,
                formatted("It runs at a batch of {}. Its results are random, and were not compared.",
                          2 * oldSize_)};
    }
    const std::vector<std::string> differing = differingOutputs(*together);
    if (!differing.empty()) {
        fail(
            "At a batch of {} the model runs, but {} is not the two old results side by side. It has the old "
            "batch built in, in a way that could not be repaired. If it is meant to mix its samples, set the "
            "input shapes instead.",
            2 * oldSize_, quoteSome(differing));
    }
    if (std::ranges::equal((*apart_)[0], (*apart_)[1], areAlike)) {
        return {
            BatchVerdict::Kind::Inconclusive,
            formatted("It runs at a batch of {}. Both random samples get one result, which proves little.",
                      2 * oldSize_)};
    }
    return {BatchVerdict::Kind::Same,
            formatted("At a batch of {}, each random sample gets the same results as before.", 2 * oldSize_)};
}

std::vector<std::string> BatchCheck::differingOutputs(const Data& together) const {
    const ModelIndex& index = before_->index();
    const std::vector<bool> isData = findSampleData(index);
    std::vector<std::string> differing;
    for (size_t i = 0; i < together.size(); ++i) {
        progress_.throwIfCancelled();
        const ValueRef output = index.scope(kMainScope).outputs[i];
        if (!isData[output]) continue;
        // Inside a model, the batch may well be merged with an axis before it.
        const Joining joining = index.value(output).uses.empty() ? Joining::SideBySide : Joining::Interleaved;
        if (!holdsBoth(together[i], (*apart_)[0][i], (*apart_)[1][i], joining))
            differing.push_back(together[i].name);
    }
    return differing;
}

}  // namespace scalpel
