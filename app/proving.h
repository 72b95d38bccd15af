#pragma once

#include "app/command.h"
#include "core/proof/compare.h"

// For the commands that run a model.

namespace scalpel {

std::vector<Option> inputFlags();
InputSpec inputSpec(const Invocation& invocation);

std::vector<Option> toleranceFlags();
Tolerance toleranceFrom(const Invocation& invocation, Tolerance usual);

// A line for each output, and the verdict.
std::string formatComparison(const Comparison& comparison, const ModelIndex& later);

}  // namespace scalpel
