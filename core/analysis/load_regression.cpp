#include "core/analysis/load_regression.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/tensor_walk.h"
#include "core/runtime/loading.h"

namespace scalpel {
namespace {

// The runtime's time grows with the square of the nodes. Past this, a save would wait for minutes.
constexpr size_t kMostLoadedNodes = 50'000;

std::optional<std::string> loadFailureOf(const Model& model, Workers& workers, const Progress& progress) {
    if (model.graph->nodes.size() > kMostLoadedNodes)
        fail("It has more than {} nodes.", formatCount(kMostLoadedNodes));
    if (!std::ranges::all_of(allTensors(model), &Tensor::isReadable)) fail("Its weights are not available.");
    return orThrow(findLoadFailure(model, workers, progress, LoadedWeights::Some));
}

}  // namespace

Result<std::optional<LoadRegression>> findLoadRegression(std::span<const ModelPtr> states, Workers& workers,
                                                         const Progress& progress) {
    auto verdict = attempt([&]() -> std::optional<LoadRegression> {
        if (states.back() == states.front()) return std::nullopt;
        const std::optional<std::string> failure = loadFailureOf(*states.back(), workers, progress);
        if (!failure) return std::nullopt;
        for (size_t step = states.size() - 1; step-- > 0;) {
            const bool changedNothing = states[step] == states[step + 1];
            if (!changedNothing && !loadFailureOf(*states[step], workers, progress))
                return LoadRegression{step, *failure};
        }
        return std::nullopt;
    });
    progress.throwIfCancelled();
    return verdict;
}

}  // namespace scalpel
