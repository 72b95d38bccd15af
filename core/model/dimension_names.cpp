#include "core/model/dimension_names.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr std::array<std::string_view, 4> kWordsForUnknown = {"none", "null", "unk", "unknown"};

bool isLetterOrDigit(uint8_t byte) {
    return std::isalnum(byte) != 0 || byte > 127;
}

}  // namespace

bool isPlaceholder(std::string_view symbol) {
    const std::string word = lowercase(trim(symbol));
    const bool isNegativeNumber = parseInteger(word).value_or(0) < 0;
    return std::ranges::none_of(word, isLetterOrDigit) || isNegativeNumber ||
           std::ranges::contains(kWordsForUnknown, word);
}

bool isNamed(const Dim& dim) {
    return !isPlaceholder(dim.symbol);
}

Dim dimensionNamed(std::string_view symbol) {
    return isPlaceholder(symbol) ? Dim() : Dim{.symbol = std::string(symbol)};
}

std::set<std::string> inputSymbols(const ModelIndex& index) {
    std::map<std::string, size_t> counts;
    for (const ValueRef input : index.requiredInputs()) {
        for (const Dim& dim : index.value(input).input->type.shape.value_or(Shape())) {
            if (!dim.symbol.empty()) ++counts[dim.symbol];
        }
    }
    std::set<std::string> symbols;
    for (const auto& [symbol, count] : counts) {
        if (count == 1 || !isPlaceholder(symbol)) symbols.insert(symbol);
    }
    return symbols;
}

}  // namespace scalpel
