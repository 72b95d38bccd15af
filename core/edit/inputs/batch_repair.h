#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// What a Reshape does with the batch. At a batch of 1 it may stand for a Transpose, without any sign.
enum class BatchOrder : uint8_t { Kept, Moved };

struct BatchRepairs {
    size_t nodeCount = 0;
    std::string firstMove;  // Describes the first Reshape that got a Transpose, if one did.
};

// The draft's inputs have kBatchSymbol where those of `before` have `oldSize`. Rewrites the operands that
// still hold the old size.
BatchRepairs repairBatch(Draft& draft, const Snapshot& before, int64_t oldSize, BatchOrder order);

}  // namespace scalpel
