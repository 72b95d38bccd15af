#include <algorithm>
#include <cmath>

#include "core/analysis/foldability.h"
#include "core/base/text.h"
#include "core/edit/inputs/batch.h"
#include "core/runtime/sample_inputs.h"

namespace scalpel {
namespace {

TensorPtr stacked(const Tensor& first, const Tensor& second) {
    std::vector<int64_t> dims = first.dims;
    dims[0] *= 2;
    if (first.data)
        return withData(first, first.element, dims, ownedBlob(first.data->bytes() + second.data->bytes()));
    Tensor texts{.element = first.element, .dims = dims, .strings = first.strings};
    texts.strings.append_range(second.strings);
    return std::make_shared<Tensor>(std::move(texts));
}

// A string counts as its hash.
std::vector<Number> numbersOf(const Tensor& tensor) {
    std::vector<Number> numbers = readLeadingNumbers(tensor, UINT64_MAX);
    for (const std::string& text : tensor.strings) numbers.push_back(std::hash<std::string>()(text));
    return numbers;
}

// Whether `both` is the two others joined along some axis, but for rounding.
bool isJoined(const Tensor& both, const Tensor& first, const Tensor& second) {
    const auto axis = std::ranges::mismatch(both.dims, first.dims).in1 - both.dims.begin();
    if (both.dims.size() != first.dims.size() || first.dims != second.dims) return false;
    const std::vector<Number> all = numbersOf(both);
    const std::array parts = {numbersOf(first), numbersOf(second)};
    // A result that has no batch must not depend on it.
    const bool isShared = axis == std::ssize(both.dims);
    if (all.size() != parts[0].size() * (isShared ? 1 : 2)) return false;
    const uint64_t block =
        isShared ? all.size() : elementCount(std::span(first.dims).subspan(axis)).value_or(1);
    Number scale = 0;
    for (const Number value : parts[0])
        scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
    const Number tolerance = scale * (traits(both.element).bits == 16 ? 2e-2L : 1e-3L);
    for (size_t i = 0; i < all.size(); ++i) {
        const Number wanted = parts[i / block % 2][i / (2 * block) * block + i % block];
        if (std::abs(all[i] - wanted) > tolerance || (isShared && std::abs(all[i] - parts[1][i]) > tolerance))
            return false;
    }
    return true;
}

}  // namespace

void tryBatch(Draft& draft, const Snapshot& before, std::span<const std::string> batchedInputs,
              int64_t oldSize) {
    Data joint;
    const auto apart = attempt([&] {
        std::array feeds = {sampleInputs(before.index(), {.seed = 1}),
                            sampleInputs(before.index(), {.seed = 2})};
        joint = feeds[0];
        for (size_t i = 0; i < joint.size(); ++i) {
            if (std::ranges::contains(batchedInputs, joint[i].name)) {
                joint[i].tensors = {stacked(*feeds[0][i].tensor(), *feeds[1][i].tensor())};
            } else {
                feeds[1][i] = feeds[0][i];
            }
        }
        return runModel(*before.model(), feeds, before.workers(), draft.progress());
    });
    draft.progress().throwIfCancelled();
    if (!apart) {
        return draft.skip(
            "The new batch could not be tried, because the model did not run on random inputs before "
            "either: " +
            elide(printable(trim(apart.error().message)), 300));
    }
    const auto together = attempt([&] {
        return runModel(*draft.index().model(), {&joint, 1}, before.workers(), draft.progress()).front();
    });
    draft.progress().throwIfCancelled();
    if (!together) {
        fail(
            "The batch of {} is built into the model in a way that could not be repaired. At {}, ONNX "
            "Runtime says: {}",
            oldSize, 2 * oldSize, elide(printable(trim(together.error().message)), 600));
    }
    if (std::ranges::any_of(draft.index().nodes(),
                            [&](const IndexedNode& entry) { return isRandom(draft.shapes(), entry); })) {
        return draft.report.notes.push_back(formatted(
            "It runs at a batch of {}. Its results are random, and were not compared.", 2 * oldSize));
    }
    std::vector<std::string> differing;
    for (size_t i = 0; i < together->size(); ++i) {
        const TensorPtr both = (*together)[i].tensor();
        if (!both || !isJoined(*both, *(*apart)[0][i].tensor(), *(*apart)[1][i].tensor()))
            differing.push_back((*together)[i].name);
    }
    if (differing.empty())
        return draft.report.notes.push_back(
            formatted("At a batch of {}, each sample gets the same results as before.", 2 * oldSize));
    draft.skip(
        formatted("At a batch of {} the model runs, but {} is not the two old results side by side. Unless "
                  "the model is meant to mix "
                  "its samples, it still has the old batch built in.",
                  2 * oldSize, quoteSome(differing)));
}

}  // namespace scalpel
