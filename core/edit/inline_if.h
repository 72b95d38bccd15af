#pragma once

#include "core/edit/draft.h"

namespace scalpel {

// Puts the nodes of each branch in the place of its If, with new names where theirs are taken. No branch may
// lie inside another of those Ifs.
void inlineBranches(Draft& draft, std::span<const ScopeRef> branches);

}  // namespace scalpel
