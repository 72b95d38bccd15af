#pragma once

#include "core/rewrite/builder.h"

namespace scalpel {

// Puts a fragment in the place of the last of these nodes, and removes them all. The fragment must define,
// under their names, those of their results that are still read. A new node that has the id of that last node
// is its heir: it stays selected, and keeps what the draft has changed in its subgraphs.
void splice(Draft& draft, std::span<const NodeRef> nodes, Fragment fragment);

// The parts that these tensors depend on, producers first.
Fragment partsNeededFor(const Fragment& fragment, const StringList& results);

// Drops what the file declares about the node's results.
void forgetResultTypes(Draft& draft, NodeRef node);

// Puts the nodes of each branch in the place of its If, with new names where theirs are taken. No branch may
// lie inside another of those Ifs.
void inlineBranches(Draft& draft, std::span<const ScopeRef> branches);

}  // namespace scalpel
