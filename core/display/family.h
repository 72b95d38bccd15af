#pragma once

#include "core/model/model.h"

namespace scalpel {

// Operators of one family share a colour.
enum class Family : uint8_t {
    Other,
    Layer,
    Activation,
    Pool,
    Normalisation,
    Shape,
    Tensor,
    Attention,
    Quantisation,
    ControlFlow
};

Family familyOf(const Node& node);

}  // namespace scalpel
