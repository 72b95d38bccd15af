#pragma once

#include "core/edit/draft.h"

namespace scalpel {

// Gives a value another name where it is defined, read and declared. The caller sees that the name is free.
void renameValue(Draft& draft, ValueRef ref, const std::string& name);

// Whether a subgraph at any depth below `scope` has a value of its own by this name.
bool isDefinedInside(const ModelIndex& index, ScopeRef scope, std::string_view name);

}  // namespace scalpel
