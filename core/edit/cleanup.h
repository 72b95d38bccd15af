#pragma once

#include "core/edit/draft.h"

namespace scalpel {

struct Removed {
    size_t nodes = 0;
    size_t initializers = 0;
    size_t functions = 0;
};

// Removes what no output depends on, at every depth. The inputs that a caller must feed stay.
Removed removeUnused(Draft& draft);

}  // namespace scalpel
