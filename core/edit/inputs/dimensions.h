#pragma once

#include "core/edit/draft.h"

namespace scalpel {

// Replaces a symbol in every declaration, at every depth. Returns whether it stood anywhere.
bool replaceSymbol(Draft& draft, std::string_view symbol, const Dim& replacement);

// Fails with the nearest symbols unless a declaration has this one.
void requireSymbol(const ModelIndex& index, std::string_view symbol);

// Commits, and fails if a node no longer fits its inputs. `advice` ends the message.
void requireFittingShapes(Draft& draft, const Snapshot& before, std::string_view advice);

}  // namespace scalpel
