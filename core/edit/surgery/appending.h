#pragma once

#include "core/rewrite/builder.h"

// For the edits that add results which nothing reads yet.

namespace scalpel {

// The tensors that such an edit works on, and the innermost of their graphs.
struct Sources {
    ScopeRef scope = kMainScope;
    std::vector<ValueRef> tensors;
    StringList names;
};

Sources sourcesOf(const ModelIndex& index, const std::vector<ValueRef>& tensors);

Builder builderAfter(Draft& draft, const Sources& sources);

// In the main graph the results become outputs, so that they are of use at once.
void finishAppending(Draft& draft, const Sources& sources, const StringList& results, std::string title);

void requireFewResults(int64_t count, std::string_view noun);

}  // namespace scalpel
