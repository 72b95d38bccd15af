#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/base/error.h"

namespace scalpel {
namespace {

bool isContinuation(char byte) {
    return (static_cast<uint8_t>(byte) & 0xC0) == 0x80;
}

// The length of the visible character that starts the text, or 0 if there is none.
size_t visibleCharacterLength(std::string_view text) {
    const auto lead = static_cast<uint8_t>(text[0]);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
    const size_t length = std::countl_one(lead);
    if (length < 2 || length > 4 || length > text.size()) return 0;
    uint32_t code = lead & (0x7FU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if (!isContinuation(byte)) return 0;
        code = code << 6 | (byte & 0x3F);
    }
    constexpr std::array<uint32_t, 5> kSmallest = {0, 0, 0xA0, 0x800, 0x10000};
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    const bool reordersText = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    const bool valid = code >= kSmallest[length] && code <= 0x10FFFF && code != 0xFFFE && code != 0xFFFF;
    return valid && !surrogate && !reordersText ? length : 0;
}

size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::ranges::iota(row, 0);
    for (const char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size(); ++j) {
            const size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
            diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
        }
    }
    return row.back();
}

template <class Number>
std::optional<Number> parseWhole(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+')) text.remove_prefix(1);
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end()) return std::nullopt;
    return number;
}

}  // namespace

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; }))
        return std::string(text);
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const size_t length = visibleCharacterLength(text);
        if (length > 0) {
            result += text.substr(0, length);
        } else {
            result += text[0] == '\n' ? "\\n" : formatted("\\x{:02x}", static_cast<uint8_t>(text[0]));
        }
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string quote(std::string_view name) {
    return "'" + printable(name) + "'";
}

std::string elide(std::string_view text, size_t length) {
    if (text.size() <= length) return std::string(text);
    if (std::ranges::none_of(text, isContinuation))
        return std::string(text.substr(0, length - 1 - length / 2))
            .append("…")
            .append(text.substr(text.size() - length / 2));
    std::vector<size_t> starts;
    for (size_t i = 0; i < text.size(); ++i) {
        if (!isContinuation(text[i])) starts.push_back(i);
    }
    if (starts.size() <= length) return std::string(text);
    const size_t tail = length / 2;
    return formatted("{}…{}", text.substr(0, starts[length - 1 - tail]),
                     text.substr(starts[starts.size() - tail]));
}

std::string lowercase(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return result;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
    return text | std::views::split(separator) | std::ranges::to<std::vector<std::string>>();
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    return parts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

std::string quoteSome(std::span<const std::string> names, size_t most) {
    std::vector<std::string> shown;
    for (const std::string& name : names | std::views::take(most)) shown.push_back(quote(name));
    const size_t rest = names.size() - shown.size();
    return join(shown, ", ") + (rest > 0 ? formatted(" and {} more", formatCount(rest)) : "");
}

std::string formatCount(uint64_t count) {
    std::string digits = std::to_string(count);
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
    return digits;
}

std::string counted(uint64_t count, std::string_view noun) {
    return formatted("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

std::string formatBytes(uint64_t bytes) {
    if (bytes < 1000) return counted(bytes, "byte");
    constexpr std::array kUnits = {"kB", "MB", "GB", "TB"};
    double amount = static_cast<double>(bytes) / 1000;
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < kUnits.size(); ++unit) amount /= 1000;
    return formatted("{:.{}f} {}", amount, amount < 9.95 ? 1 : 0, kUnits[unit]);
}

std::optional<int64_t> parseInteger(std::string_view text) {
    return parseWhole<int64_t>(text);
}

std::optional<long double> parseNumber(std::string_view text) {
    const auto number = parseWhole<long double>(text);
    return number && std::isfinite(*number) ? number : std::nullopt;
}

uint64_t parseByteCount(std::string_view text) {
    std::string digits = lowercase(trim(text));
    if (digits.ends_with('b')) digits.pop_back();
    const size_t unit = digits.empty() ? std::string::npos : std::string_view("kmg").find(digits.back());
    if (unit != std::string::npos) digits.pop_back();
    const auto number = parseNumber(digits);
    const long double scale = unit == std::string::npos ? 1 : 1024 << (10 * unit);
    if (!number || *number < 0 || *number * scale > 1e18L) {
        fail("{} is not a byte count. Write it like 512, 4K, 16M or 2G.", quote(text));
    }
    return static_cast<uint64_t>(*number * scale);
}

std::string suggestNearest(std::string_view name, std::span<const std::string_view> candidates) {
    const std::string wanted = lowercase(name);
    const size_t tolerance = std::max<size_t>(2, wanted.size() / 3);
    std::vector<std::pair<size_t, std::string_view>> ranked;
    for (const std::string_view candidate : candidates) {
        const std::string folded = lowercase(candidate);
        const size_t lengthGap =
            std::max(folded.size(), wanted.size()) - std::min(folded.size(), wanted.size());
        if (!wanted.empty() && folded.contains(wanted)) {
            ranked.emplace_back(lengthGap, candidate);
        } else if (lengthGap <= tolerance) {
            const size_t distance = editDistance(wanted, folded);
            if (distance <= tolerance) ranked.emplace_back(distance, candidate);
        }
    }
    std::ranges::sort(ranked);
    ranked.erase(std::ranges::unique(ranked).begin(), ranked.end());
    std::vector<std::string> nearest;
    for (const auto& entry : ranked | std::views::take(3)) nearest.push_back(quote(entry.second));
    return nearest.empty() ? "" : formatted(" Did you mean {}?", join(nearest, " or "));
}

}  // namespace scalpel
