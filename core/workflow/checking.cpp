#include "core/workflow/checking.h"

namespace scalpel {

Problems checkModel(ProblemFinder& finder, const Snapshot& snapshot, const Target* target,
                    LoadedWeights weights, const Progress& progress) {
    if (!target) return finder.find(snapshot, weights, progress);
    const auto loaded = target->isOwnRuntime ? std::optional(weights) : std::nullopt;
    return problemsOnTarget(finder.find(snapshot, loaded, progress), snapshot, *target, progress);
}

}  // namespace scalpel
