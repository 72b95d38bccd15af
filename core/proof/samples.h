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
    std::optional<double> minSnr;

    Tolerance toleranceOr(const Tolerance& usual) const {
        const bool isByValue = rtol || atol || !ownRtols.empty() || !ownAtols.empty();
        return {rtol.value_or(usual.rtol), atol.value_or(usual.atol), ownRtols, ownAtols,
                isByValue ? std::nullopt : minSnr.or_else([&] { return usual.minSnr; })};
    }
};

}  // namespace scalpel
