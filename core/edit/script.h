#pragma once

#include "core/edit/edit.h"

// Edits as text that makes them again. They are flags where one command can say them, and otherwise a recipe
// that stands in the text.

namespace scalpel {

std::string asCommandLine(std::span<const Edit> steps, const Path& source, const Path& target);
std::string asPython(std::span<const Edit> steps, const Path& source, const Path& target);

}  // namespace scalpel
