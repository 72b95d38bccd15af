#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

struct Removed {
    size_t nodes = 0;
    size_t initializers = 0;
    size_t functions = 0;
};

// Removes what no output depends on, at every depth. The inputs that a caller must feed stay.
Removed removeUnused(Draft& draft);

// Removes only what was in use in `before`, and no longer is. What was unused already is the user's business.
Removed removeOrphans(Draft& draft, const ModelIndex& before);

// The same for the weights and Constants alone.
void removeOrphanedConstants(Draft& draft, const ModelIndex& before);

}  // namespace scalpel
