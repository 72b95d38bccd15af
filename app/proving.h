#pragma once

#include "app/command.h"
#include "core/proof/compare.h"
#include "core/proof/samples.h"

// For the commands that run a model.

namespace scalpel {

std::vector<Option> inputFlags();
std::pair<std::string, std::vector<int64_t>> parseInputShape(const std::string& word);
InputSpec inputSpec(const Invocation& invocation);

std::vector<Option> toleranceFlags();
Samples samplesFrom(const Invocation& invocation);  // From both kinds of flags.

// A line for each output, and the verdict.
std::string formatComparison(const Comparison& comparison, const ModelIndex& later);

}  // namespace scalpel
