#pragma once

#include "core/analysis/problems/problems.h"
#include "core/edit/edit.h"

namespace scalpel {

// The edit that mends a problem, if there is an obvious one. Its kind's title says what it does.
std::optional<Edit> fixFor(const ModelIndex& index, const Problem& problem);

}  // namespace scalpel
