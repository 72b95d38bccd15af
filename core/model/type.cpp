#include "core/model/type.h"

#include <ranges>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/dimension_names.h"

namespace scalpel {
namespace {

std::string dimText(const Dim& dim) {
    if (dim.value) return std::to_string(*dim.value);
    return dim.symbol.empty() ? "?" : printable(dim.symbol);
}

// Calls `visit` for each character that is outside all parentheses.
template <class Visit>
void forEachOuterCharacter(std::string_view text, const Visit& visit) {
    int depth = 0;
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '(') ++depth;
        if (depth == 0) visit(i);
        if (text[i] == ')') --depth;
    }
}

bool isCompound(std::string_view text) {
    bool compound = false;
    forEachOuterCharacter(
        text, [&](size_t i) { compound |= i > 0 && std::string_view("+-*/% ").contains(text[i]); });
    return compound;
}

Dim parseDim(std::string_view text) {
    if (text.empty()) fail("A shape has an empty dimension. Write ? for an unknown one.");
    if (text == "-1") return {};
    const auto number = parseInteger(text);
    if (parseNumber(text) && number.value_or(-1) < 0) fail("{} cannot be a dimension.", quote(text));
    return number ? Dim{.value = number} : dimensionNamed(text);
}

}  // namespace

Shape toShape(std::span<const int64_t> dims) {
    Shape shape;
    for (const int64_t dim : dims) shape.push_back({.value = dim});
    return shape;
}

std::string toString(const Shape& shape) {
    std::string result;
    for (const Dim& dim : shape) {
        if (!result.empty()) result += "×";
        const std::string text = dimText(dim);
        result += shape.size() > 1 && isCompound(text) ? "(" + text + ")" : text;
    }
    return shape.empty() ? "scalar" : result;
}

std::string toString(const Type& type) {
    std::string text = toString(type.element);
    if (type.shape) {
        text += "[" +
                join(*type.shape | std::views::transform(dimText) | std::ranges::to<std::vector>(), ",") +
                "]";
    }
    for (const Wrapper& wrapper : type.wrappers | std::views::reverse) {
        switch (wrapper.kind) {
            case Wrapper::Kind::Sequence: text = formatted("sequence<{}>", text); break;
            case Wrapper::Kind::Optional: text = formatted("optional<{}>", text); break;
            case Wrapper::Kind::Sparse: text = formatted("sparse<{}>", text); break;
            case Wrapper::Kind::Map: text = formatted("map<{},{}>", toString(wrapper.key), text); break;
        }
    }
    return text;
}

Shape parseShape(std::string_view text) {
    text = trim(text);
    if (text.starts_with('[') != text.ends_with(']')) fail("The shape {} lacks a bracket.", quote(text));
    if (text.starts_with('[')) text = trim(text.substr(1, text.size() - 2));
    Shape shape;
    size_t start = 0;
    forEachOuterCharacter(text, [&](size_t i) {
        if (text[i] != ',') return;
        shape.push_back(parseDim(trim(text.substr(start, i - start))));
        start = i + 1;
    });
    if (start < text.size()) shape.push_back(parseDim(trim(text.substr(start))));
    return shape;
}

}  // namespace scalpel
