#pragma once

#include "core/analysis/target/target.h"

namespace scalpel {

// All that ONNX's checker or the target would refuse. Without a target, ONNX Runtime is the judge. Where it
// is, it loads the whole model with these weights.
Problems checkModel(ProblemFinder& finder, const Snapshot& snapshot, const Target* target,
                    LoadedWeights weights, const Progress& progress);

}  // namespace scalpel
