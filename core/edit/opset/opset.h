#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// Converts every graph to that standard opset, and reports it.
void convertOpset(Draft& draft, int64_t target);

// Converts only a model that is below it.
void requireOpset(Draft& draft, int64_t lowest);

// Commits. The nodes stay as they are.
void setOpsetVersion(Draft& draft, const std::string& domain, int64_t version);

// Like convertOpset(), for a function by itself, about whose inputs nothing is known.
Function convertedFunction(const Function& function, int64_t target, Workers& workers,
                           const Progress& progress);

// `cause` is what needs it, as in "that opset".
void raiseIrVersion(Draft& draft, int64_t wanted, std::string_view cause);

}  // namespace scalpel
