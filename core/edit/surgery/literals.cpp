#include "core/edit/surgery/literals.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "core/rewrite/builder.h"

namespace scalpel {
namespace {

using Kind = Attribute::Kind;

constexpr uint64_t kMostTypedValues = 256;

Kind guessKind(std::string_view text) {
    const StringList items = listItems(text);
    const bool isList = trim(text).starts_with('[');
    if (text.contains('{')) return Kind::Tensor;
    if (!isList && items.size() != 1) return Kind::String;
    if (areWhole(items)) return isList ? Kind::Ints : Kind::Int;
    if (std::ranges::all_of(items, [](const std::string& item) { return parseNumber(item).has_value(); }))
        return isList ? Kind::Floats : Kind::Float;
    return isList ? Kind::Strings : Kind::String;
}

int64_t parseIntAttribute(const std::string& name, const std::string& text) {
    if (namesElementType(name) && !parseInteger(text)) return static_cast<int64_t>(parseElementType(text));
    return static_cast<int64_t>(parseElement(text, ElementType::Int64));
}

template <class Values>
std::string listLiteral(const Values& values) {
    StringList items;
    for (const auto& value : values) items.push_back(formatted("{}", value));
    return "[" + join(items, ", ") + "]";
}

}  // namespace

bool namesElementType(std::string_view attribute) {
    return attribute == "to" || attribute == "dtype" || attribute == "output_datatype" ||
           attribute == "output_dtype";
}

std::string tensorLiteral(const Tensor& tensor) {
    const auto values = readNumbers(tensor, kMostTypedValues);
    if (!values) return {};
    StringList items;
    for (const Number value : *values) items.push_back(formatNumber(value, tensor.element));
    return formatted("{}{} {{{}}}", toString(tensor.element), listLiteral(tensor.dims), join(items, ", "));
}

Attribute parseAttribute(const std::string& name, Kind kind, std::string_view text) {
    Attribute attribute{.name = name, .kind = kind == Kind::Undefined ? guessKind(text) : kind};
    const auto real = [](std::string_view item) {
        return static_cast<float>(parseElement(item, ElementType::Float));
    };
    const StringList items = listItems(text);
    switch (attribute.kind) {
        case Kind::Int: attribute.integer = parseIntAttribute(name, std::string(trim(text))); break;
        case Kind::Float: attribute.real = real(text); break;
        case Kind::String: attribute.text = text; break;
        case Kind::Tensor: attribute.tensor = parseTensor(text, ElementType::Undefined); break;
        case Kind::Strings: attribute.texts = items; break;
        case Kind::Floats: std::ranges::transform(items, std::back_inserter(attribute.reals), real); break;
        case Kind::Ints:
            for (const std::string& item : items) attribute.integers.push_back(parseIntAttribute({}, item));
            break;
        default: fail("It cannot be written as text.");
    }
    return attribute;
}

std::optional<std::string> attributeLiteral(const Attribute& attribute) {
    if (!attribute.reference.empty()) return std::nullopt;
    const auto isPlain = [](const std::string& text) { return printable(text) == text; };
    switch (attribute.kind) {
        case Kind::Int: return std::to_string(attribute.integer.value_or(0));
        case Kind::Float: return formatted("{}", attribute.real.value_or(0));
        case Kind::Ints: return listLiteral(attribute.integers);
        case Kind::Floats: return listLiteral(attribute.reals);
        case Kind::String:
            return isPlain(attribute.text.value_or("")) ? std::optional(attribute.text.value_or(""))
                                                        : std::nullopt;
        case Kind::Strings: {
            const std::string text = listLiteral(attribute.texts);
            return isPlain(text) && listItems(text) == attribute.texts ? std::optional(text) : std::nullopt;
        }
        case Kind::Tensor: {
            const std::string text = attribute.tensor ? tensorLiteral(*attribute.tensor) : "";
            return text.empty() ? std::nullopt : std::optional(text);
        }
        default: return std::nullopt;
    }
}

void setAttributes(Node& node, std::span<const Opset> opsets, std::span<const std::string> assignments) {
    const auto info = lookUpOperator(node, opsets);
    for (const std::string& assignment : assignments) {
        const size_t equals = assignment.find('=');
        if (equals == std::string::npos) fail("{} gives no value. Write it like axis=1.", quote(assignment));
        const std::string name(trim(assignment.substr(0, equals)));
        const auto formal = std::ranges::find(info->attributes, name, &AttributeInfo::name);
        const Attribute* old = node.attribute(name);
        if (info->since > 0 && formal == info->attributes.end() && !old) {
            std::vector<std::string_view> names;
            for (const AttributeInfo& known : info->attributes) names.emplace_back(known.name);
            fail("{} has no attribute {} at this opset.{}", printable(node.op), quote(name),
                 suggestNearest(name, names));
        }
        const Kind kind = formal != info->attributes.end() ? formal->kind : old ? old->kind : Kind::Undefined;
        auto attribute = attempt([&] { return parseAttribute(name, kind, assignment.substr(equals + 1)); });
        if (!attribute) fail("The attribute {}: {}", quote(name), attribute.error().message);
        if (old) attribute->other = old->other;
        node.set(std::move(*attribute));
    }
}

bool isLiteral(const ModelIndex& index, std::string_view word) {
    return findValues(index, word).empty() && (word.starts_with('[') || word.ends_with('}') ||
                                               parseNumber(word) || word == "true" || word == "false");
}

TensorPtr parseOperand(const Draft& draft, ScopeRef scope, const Node& node, size_t slot,
                       std::string_view word) {
    const ModelIndex& index = draft.index();
    const auto info = lookUpOperator(node, index.opsets(scope));
    const std::string wanted = info->input(slot) ? info->input(slot)->typeVariable : "";
    ElementType element = word == "true" || word == "false" ? ElementType::Bool : ElementType::Undefined;
    if (wanted.starts_with("tensor(")) element = parseElementType(wanted.substr(7, wanted.size() - 8));
    for (size_t other = 0; other < node.inputs.size() && element == ElementType::Undefined; ++other) {
        const ValueRef value = index.lookUp(scope, node.inputs[other]);
        if (value != kNone && info->input(other) && info->input(other)->typeVariable == wanted)
            element = draft.shapes().fact(value).element;
    }
    return parseTensor(word, element);
}

std::string resolveOperand(Draft& draft, NodeRef place, const Node& node, size_t slot,
                           std::string_view word) {
    const ModelIndex& index = draft.index();
    const ScopeRef scope = index.node(place).scope;
    if (!isLiteral(index, word)) return std::string(index.value(requireVisible(index, scope, word)).name);
    return Builder::forOperandsOf(draft, place).constant(parseOperand(draft, scope, node, slot, word));
}

}  // namespace scalpel
