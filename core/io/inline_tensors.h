#pragma once

#include <set>

#include "core/model/model.h"

namespace scalpel {

// The tensors that checkers and runtimes read while they load a model, which they cannot do from a data file.
struct InlineTensors {
    std::set<const Tensor*> attributes;  // All but the value of a Constant, which is loaded as a weight.
    std::set<const Tensor*> operands;    // Shapes, axes, scales, the sizes of a Split, and sparse indices.
};

InlineTensors findInlineTensors(const Model& model);

}  // namespace scalpel
