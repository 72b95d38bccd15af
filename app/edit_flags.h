#pragma once

#include "app/command.h"

// Between the edits' declarations and the command line.

namespace scalpel {

std::vector<Option> editFlags();

// In the order of the registry.
std::vector<Edit> editsFromFlags(const Invocation& invocation);

// "--opset 'my:1'"
std::string asFlags(const Edit& edit);

// As JSON, from which the manual's tables are made.
std::string describeEdits();

}  // namespace scalpel
