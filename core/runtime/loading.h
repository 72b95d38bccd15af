#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

enum class LoadedWeights : uint8_t {
    All,
    // The first few megabytes and all small tensors, with inputs in the place of the rest. That shows
    // the optimiser every node in a fraction of the time. A failure is confirmed with all weights.
    Some,
};

// Opens a session as users do, with ONNX Runtime's default optimisations. If that fails, the result is a
// sentence that names the cause. An error means that there is no verdict, as when the time has run out.
Result<std::optional<std::string>> findLoadFailure(const Model& model, Workers& workers,
                                                   const Progress& progress,
                                                   LoadedWeights weights = LoadedWeights::All);

// Whether that sentence says that the model loads without the optimisations.
bool blamesOptimiser(std::string_view failure);

// Whether it says that an operator is known, but not for those types.
bool lacksKernel(std::string_view failure);

// Printable, and short enough for a pattern.
std::string runtimeMessageLine(std::string_view message);

// The same, without the places in ONNX Runtime's source code.
std::string plainRuntimeMessage(std::string_view message);

}  // namespace scalpel
