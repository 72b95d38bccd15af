#pragma once

#include "core/edit/simplify/rewriter.h"

// Each rule is one file. It looks at the rewriter's current node, and returns whether it rewrote it.

namespace scalpel {

using Rule = bool(Rewriter&);
Rule dropNoOp, mergeCasts, mergeTransposes, mergeSqueezes, mergeReshapes, mergeSlices, fixReshapeTarget,
    gatherAsVector, fuseIntoConvWeights, fusePadIntoConv, fuseGemm;

// These look at the whole model, and return how many things they merged.
size_t mergeEqualWeights(Rewriter& rewriter);
size_t mergeEqualNodes(Rewriter& rewriter);
size_t dropOutputCopies(Draft& draft);

// A constant target that reshapes `source` to the result of the current node, if 0 and -1 can express that.
std::optional<Integers> constantTarget(const Rewriter& at, ValueRef source);

}  // namespace scalpel
