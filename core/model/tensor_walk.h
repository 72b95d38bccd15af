#pragma once

#include <set>

#include "core/model/model.h"

// Reaches every stored tensor: initializers, sparse ones and attributes, in subgraphs, functions, their
// defaults and training graphs.

namespace scalpel {

using TensorMap = std::function<TensorPtr(const TensorPtr&)>;

// A model with each tensor replaced by what `replace` returns for it. The rest is shared.
Model mapTensors(const Model& model, const TensorMap& replace);

std::vector<TensorPtr> allTensors(const Model& model);

// ONNX's checker reads these, and so wants them inside the model.
std::set<const Tensor*> sparseIndices(const Model& model);

uint64_t weightBytes(const Model& model);

}  // namespace scalpel
