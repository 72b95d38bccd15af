#pragma once

#include "core/rewrite/rewriter.h"

namespace scalpel {

// These steps of simplify look at the whole model, and return how many things they merged. With
// `isCandidate`, only among those constants, or the nodes whose first result is one.
using IsCandidate = std::function<bool(ValueRef)>;
size_t mergeEqualWeights(Rewriter& rewriter, const IsCandidate& isCandidate = {});
size_t mergeEqualNodes(Rewriter& rewriter, const IsCandidate& isCandidate = {});
size_t dropOutputCopies(Draft& draft);

// A constant target that reshapes `source` to the result of the current node, if 0 and -1 can express that.
std::optional<Integers> constantTarget(const Rewriter& at, ValueRef source);

}  // namespace scalpel
