#pragma once

#include <format>
#include <string>

namespace scalpel {

std::string formatWith(std::string_view format, std::format_args arguments);

// std::format, but with its machinery compiled once. In every file, it would double the time of a build.
template <class... Args>
std::string formatted(std::format_string<Args...> format, Args&&... args) {
    return formatWith(format.get(), std::make_format_args(args...));
}

}  // namespace scalpel
