#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

// Runs a model that has no inputs and whose outputs are tensors of numbers. Large results stay in a temporary
// file, so that a long history does not fill memory.
std::vector<TensorPtr> evaluate(const Model& model, Workers& workers, const Progress& progress);

extern const Service kEvaluation;

}  // namespace scalpel
