#pragma once

#include "core/edit/draft.h"

namespace scalpel {

// The draft's inputs have `symbol` where those of `before` have `oldSize`. Rewrites the operands that still
// hold the old size, and returns how many nodes that took.
size_t repairBatch(Draft& draft, const Snapshot& before, const std::string& symbol, int64_t oldSize);

// Runs the draft on two of the old batches at once. Fails if it cannot, and says so if it does not give the
// two old results.
void tryBatch(Draft& draft, const Snapshot& before, std::span<const std::string> batchedInputs,
              int64_t oldSize);

}  // namespace scalpel
