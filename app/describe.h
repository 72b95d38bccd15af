#pragma once

#include <string>
#include <string_view>

namespace scalpel {

// The commands and their flags as a manual page ("man"), or as completions for "bash", "zsh" or "fish".
std::string describeCommandLine(std::string_view form);

}  // namespace scalpel
