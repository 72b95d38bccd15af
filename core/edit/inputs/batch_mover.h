#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// At a batch of 1, a Transpose of the batch moves no element, so simplifiers merge it into a Reshape: from
// [1,197,192] to [197,1,192]. This gives the batch the result's axis of size 1, with the Transpose that it
// takes. Whatever axis it picks, each sample is reshaped as before; a trial must show that later nodes agree.
class BatchMover {
public:
    explicit BatchMover(Draft& draft) : draft_(draft) {}

    // `from` and `to` are the Reshape's shapes at a batch of 1. Returns false if it found no way.
    bool rewrite(NodeRef reshape, const Integers& from, const Integers& to);

    // Describes the first Reshape that needed a Transpose. Empty if none did.
    const std::string& firstMove() const { return firstMove_; }

private:
    int64_t outerFactorOf(ValueRef value) const;
    std::string swapWithBatch(NodeRef reshape, const Integers& view);

    Draft& draft_;
    std::string firstMove_;
    std::map<std::string, int64_t, std::less<>> outerFactors_;  // By the results of the rewritten Reshapes.
};

}  // namespace scalpel
