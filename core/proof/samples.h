#pragma once

#include "core/proof/difference.h"
#include "core/proof/inputs.h"

namespace scalpel {

// The user's sample inputs, and how near results must be on them.
struct Samples {
    InputSpec inputs;
    std::optional<double> rtol;
    std::optional<double> atol;
    Tolerance::ByOutput ownRtols;
    Tolerance::ByOutput ownAtols;

    Tolerance toleranceOr(const Tolerance& usual) const {
        return {rtol.value_or(usual.rtol), atol.value_or(usual.atol), ownRtols, ownAtols};
    }
};

}  // namespace scalpel
