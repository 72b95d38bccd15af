#pragma once

#include "core/model/model.h"

namespace scalpel::test {

// The model with one odd change: to an operator, a wire, an attribute, a constant, a type or the opset.
Model mutated(const Model& model, unsigned seed);

}  // namespace scalpel::test
