#include "core/io/tensor_literal.h"

#include <algorithm>
#include <cmath>

#include "core/base/arguments.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/npy.h"
#include "core/model/tensor_coding.h"

namespace scalpel {
namespace {

using Integers = std::vector<int64_t>;

constexpr uint64_t kMostFilledElements = 1 << 26;

TensorPtr filledWith(const Tensor& number, const ValueInfo& input) {
    Integers dims;
    for (const Dim& dim : input.type.shape.value_or(Shape())) {
        if (!dim.value)
            fail("{} is {}, so one number cannot fill it. Fix its shape first, or give all its values.",
                 quote(input.name), toString(input.type));
        dims.push_back(*dim.value);
    }
    const uint64_t count = elementCount(dims).value_or(UINT64_MAX);
    if (count > kMostFilledElements) fail("{} is too large to fill.", quote(input.name));
    const std::string one = rawData(number)->bytes();
    std::string all;
    for (uint64_t i = 0; i < count; ++i) all += one;
    return withData(number, number.element, dims, ownedBlob(std::move(all)));
}

}  // namespace

StringList listItems(std::string_view text) {
    text = trim(text);
    if (text.size() >= 2 && std::string_view("[({").contains(text.front()) &&
        std::string_view("])}").contains(text.back()))
        text = trim(text.substr(1, text.size() - 2));
    StringList items = text.empty() ? StringList() : split(text, ',');
    for (std::string& item : items) item = std::string(trim(item));
    return items;
}

bool areWhole(const StringList& items) {
    return std::ranges::all_of(items, [](const std::string& item) { return parseInteger(item).has_value(); });
}

Number parseElement(std::string_view text, ElementType element) {
    const std::string word = lowercase(trim(text));
    if (isFloat(element) && (word == "inf" || word == "-inf" || word == "nan"))
        return word == "nan" ? NAN : word == "inf" ? INFINITY : -INFINITY;
    const auto number = word == "true" ? 1 : word == "false" ? 0 : parseNumber(word);
    if (!number) fail("{} is not a number.", quote(text));
    // The shortest text for the largest float32 is a little above it.
    const Number slack = isFloat(element) ? 1 + 1e-7L : 1;
    if (*number > traits(element).largest * slack || *number < lowestValue(element) * slack ||
        (!isFloat(element) && *number != std::trunc(*number)))
        fail("{} does not fit {}.", quote(text), toString(element));
    return *number;
}

TensorPtr parseTensor(std::string_view text, ElementType element) {
    text = trim(text);
    const size_t brace = text.find('{');
    const StringList items = listItems(brace == std::string_view::npos ? text : text.substr(brace));
    Integers dims = text.starts_with('[') || items.size() != 1 ? Integers{std::ssize(items)} : Integers();
    if (brace != std::string_view::npos && brace > 0) {
        const size_t bracket = std::min(text.find('['), brace);
        if (bracket > 0) element = parseElementType(trim(text.substr(0, bracket)));
        if (bracket < brace) dims.clear();
        for (const std::string& dim : listItems(text.substr(bracket, brace - bracket)))
            dims.push_back(parseInteger(dim).value_or(-1));
        if (elementCount(dims) != items.size())
            fail("The shape of {} does not fit its {}.", quote(text), counted(items.size(), "value"));
    }
    if (element == ElementType::Undefined)
        element = areWhole(items) ? ElementType::Int64 : ElementType::Float;
    std::vector<Number> values;
    for (const std::string& item : items) values.push_back(parseElement(item, element));
    return withData({}, element, dims, ownedBlob(encodeNumbers(element, values)));
}

TensorPtr parseValuesOf(const ValueInfo& input, std::string_view text) {
    const ElementType element = input.type.element;
    const TensorPtr given = convertElements(parseTensor(text, element), element);
    return given->dims.empty() && element != ElementType::String ? filledWith(*given, input) : given;
}

}  // namespace scalpel
