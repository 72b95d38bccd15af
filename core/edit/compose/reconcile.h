#pragma once

#include "core/model/renaming.h"
#include "core/rewrite/draft.h"

// Prepares two models to stand in one file. Each function commits both drafts.

namespace scalpel {

// The model that comes into the `host`. What it must rename starts with `prefix`.
struct Guest {
    Draft& draft;
    std::string prefix;
};

// Gives both the same IR version, and the same opset in each domain.
void reconcileVersions(Draft& host, const Guest& guest);

// Afterwards, functions of one name are equal.
void reconcileFunctions(Draft& host, const Guest& guest);

// Each returns the guest's new names, by the old ones.
Renames separateNames(const ModelIndex& host, const Guest& guest);
Renames separateDimensions(const ModelIndex& host, const Guest& guest);

bool isNamesake(const Function& a, const Function& b);

}  // namespace scalpel
