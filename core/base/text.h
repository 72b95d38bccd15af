#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/format.h"

namespace scalpel {

// Valid UTF-8 on one line: control characters and stray bytes are written as \n or \xNN.
std::string printable(std::string_view text);
std::string quote(std::string_view name);

// At most `length` characters of valid UTF-8, with an ellipsis in place of the middle.
std::string elide(std::string_view text, size_t length);

std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

// "'a', 'b', 'c' and 4 more"
std::string quoteSome(std::span<const std::string> names, size_t most = 3);

std::string formatCount(uint64_t count);                     // 7,365
std::string counted(uint64_t count, std::string_view noun);  // 1 node, 2 nodes
std::string formatBytes(uint64_t bytes);                     // 156 MB

std::optional<int64_t> parseInteger(std::string_view text);
std::optional<long double> parseNumber(std::string_view text);  // Wide enough for every int64.
uint64_t parseByteCount(std::string_view text);                 // 512, 4K, 1.5M, 2G

// " Did you mean 'x' or 'y'?", or nothing if no candidate is near.
std::string suggestNearest(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace scalpel
