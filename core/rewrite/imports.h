#pragma once

#include "core/rewrite/draft.h"

// The opsets that a model and its functions import.

namespace scalpel {

// The one that a graph imports, or will when it gets its first standard node.
int64_t standardOpsetFor(const ModelIndex& index, ScopeRef scope);

// Unless the graph imports that domain already.
void importOpset(Draft& draft, ScopeRef scope, const Opset& opset);

// Commits, and drops the import of each custom domain whose last node has gone since `before`.
void dropOrphanedImports(Draft& draft, const ModelIndex& before);

// The same for every custom domain that no node has.
void dropUnusedImports(Draft& draft);

}  // namespace scalpel
