#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// Replaces a name in every declaration, at every depth. A placeholder is replaced only where it first stands.
void replaceSymbol(Draft& draft, std::string_view symbol, const Dim& replacement);

std::set<std::string> declaredSymbols(const ModelIndex& index);  // Without the placeholders.
bool hasSymbol(const ModelIndex& index, std::string_view symbol);

// Fails unless a declaration has this symbol, and unless it is clear which dimension a placeholder means.
void requireSymbol(const ModelIndex& index, std::string_view symbol);

// Commits, and fails if a node no longer fits its inputs. `advice` ends the message.
void requireFittingShapes(Draft& draft, const Snapshot& before, std::string_view advice);

}  // namespace scalpel
