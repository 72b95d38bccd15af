#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// Brings the types that the file declares up to date, wherever the edits since `before` may have made them
// wrong. Declarations that the edits cannot have reached stay as they are.
void refreshStoredTypes(Draft& draft, const Snapshot& before);

}  // namespace scalpel
