#pragma once

#include "core/proof/compare.h"

namespace scalpel {

struct RankedNode {
    NodeRef node = kNone;
    double snr = 0;   // Of its noisiest result, in dB. Minus infinity if that has other shapes or overflows.
    double loss = 0;  // The noise that it adds to that of its inputs, as a share of the signal.
};

// The nodes whose results have an error, by how much of it they add. A node that only passes noise on comes
// last.
std::vector<RankedNode> rankByError(const ModelIndex& later, const Comparison& comparison);

}  // namespace scalpel
