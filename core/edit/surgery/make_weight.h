#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// Its declaration. Fails unless it is an input of the model, and a tensor.
const ValueInfo& requireTensorInput(const ModelIndex& index, ValueRef value);

// Fails unless the tensor fits the input's shape.
void turnInputIntoWeight(Draft& draft, ValueRef input, const TensorPtr& tensor);

}  // namespace scalpel
