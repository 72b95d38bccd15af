#pragma once

#include "core/edit/edit.h"

namespace scalpel {

// The first dimension of the first input that has several, since a vector is often a list of settings.
Dim findBatch(const ModelIndex& index);

// Puts kBatchSymbol in the place of the batch, in each input that has it, and commits. Returns their names.
StringList markBatchInInputs(Draft& draft);

}  // namespace scalpel
