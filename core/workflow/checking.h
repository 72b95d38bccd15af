#pragma once

#include "core/proof/inputs.h"
#include "core/target/compiler.h"

namespace scalpel {

// All that ONNX's checker or the target would refuse. Without a target, ONNX Runtime is the judge. Where it
// is, it loads the whole model with these weights.
Problems checkModel(ProblemFinder& finder, const SnapshotPtr& snapshot, const Target* target,
                    LoadedWeights weights, const Progress& progress);

using InputShapes = std::vector<std::pair<std::string, std::vector<int64_t>>>;

struct CompileRequest {
    CompilerSetup setup;
    InputSpec inputs;   // Their shapes are the usual ones, and by default the least.
    InputShapes least;  // By input, in whose name * stands for any text.
    InputShapes most;   // By default, each open dimension doubles.
};

std::vector<InputProfile> makeProfiles(const ModelIndex& index, const CompileRequest& request);

// The compiler has the last word. Where it refuses, the table may explain why, and tell what would come next.
Verdict compileModel(ProblemFinder& finder, const SnapshotPtr& snapshot, const Target& target,
                     const CompileRequest& request, const Progress& progress);

}  // namespace scalpel
