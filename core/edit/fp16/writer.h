#pragma once

#include "core/edit/fp16/plan.h"
#include "core/rewrite/draft.h"

namespace scalpel {

// Converts the constants, attributes and declarations, and puts a Cast wherever the types meet.
void writePrecision(Draft& draft, const PrecisionPlan& plan);

}  // namespace scalpel
