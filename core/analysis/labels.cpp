#include "core/analysis/labels.h"

#include <cmath>
#include <ranges>

#include "core/base/text.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

template <class Item, class Format>
std::string listOf(const std::vector<Item>& items, size_t most, const Format& format) {
    std::vector<std::string> parts;
    for (const Item& item : items | std::views::take(most)) parts.push_back(format(item));
    if (items.size() > most) parts.push_back(formatted("… {} in all", formatCount(items.size())));
    return join(parts, ", ");
}

}  // namespace

std::string summarise(const Tensor& tensor) {
    const uint64_t most = isFloat(tensor.element) ? 4 : 8;
    const bool isSmall = tensor.dims.size() <= 1 && elementCount(tensor.dims).value_or(most + 1) <= most;
    if (!isSmall || !tensor.isReadable()) return toString(toShape(tensor.dims));
    // Slices end at the largest int64 all the time, and its 19 digits would triple the box.
    std::string values = formatValues(tensor, most);
    const std::string largest = std::to_string(INT64_MAX);
    while (tensor.element == ElementType::Int64 && values.contains(largest))
        values.replace(values.find(largest), largest.size(), "max");
    return "= " + values;
}

std::string summarise(const Attribute& attribute, size_t most) {
    using enum Attribute::Kind;
    const auto real = [](float value) { return formatted("{}", value); };
    if (!attribute.reference.empty()) return "@" + printable(attribute.reference);
    if (attribute.graph) return "graph of " + counted(attribute.graph->nodes.size(), "node");
    if (!attribute.graphs.empty()) return counted(attribute.graphs.size(), "graph");
    if (!attribute.tensors.empty()) return counted(attribute.tensors.size(), "tensor");
    if (attribute.tensor)
        return toString(attribute.tensor->type()) + " " + formatValues(*attribute.tensor, most);
    if (attribute.sparse) return "sparse " + toString(attribute.sparse->denseType());
    if (attribute.real || attribute.kind == Float) return real(attribute.real.value_or(0));
    if (attribute.text || attribute.kind == String)
        return printable(attribute.text.value_or("").substr(0, 64 * most));
    if (attribute.integer || attribute.kind == Int) {
        const int64_t value = attribute.integer.value_or(0);
        const bool namesType =
            attribute.name == "to" || attribute.name == "dtype" || attribute.name == "output_dtype";
        return namesType ? toString(static_cast<ElementType>(value)) : std::to_string(value);
    }
    if (!attribute.reals.empty()) return listOf(attribute.reals, most, real);
    if (!attribute.texts.empty()) return listOf(attribute.texts, most, quote);
    if (!attribute.integers.empty())
        return listOf(attribute.integers, most, [](int64_t value) { return std::to_string(value); });
    return attribute.kind <= Strings ? "none" : "a type or sparse value";
}

std::string roughly(Number value) {
    return value == std::trunc(value) && std::abs(value) < 1e9 ? formatted("{:.0f}", value)
                                                               : formatted("{:.4g}", value);
}

std::string summarise(const Statistics& statistics) {
    std::string text = counted(statistics.count, "value");
    if (statistics.finite() > 0)
        text += formatted(" from {} to {}, mean {}", roughly(statistics.minimum), roughly(statistics.maximum),
                          roughly(statistics.mean));
    return formatted("{}. {} NaN, {} infinite, {} zero.", text, formatCount(statistics.nans),
                     formatCount(statistics.infinities), formatCount(statistics.zeros));
}

std::string edgeLabel(const Type& type) {
    if (!type.isTensor()) return toString(type);
    if (type.shape) return toString(*type.shape);
    return type.isKnown() ? toString(type.element) + ", rank ?" : "";
}

std::string elideShape(const std::string& label, size_t length) {
    const auto isInName = [](unsigned char letter) {
        return std::isalnum(letter) || letter == '_' || letter == '.';
    };
    const auto areOneName = [&](char a, char b) { return isInName(a) == isInName(b); };
    std::string shorter = label;
    for (const size_t longestName : {16, 12, 9}) {
        if (elide(shorter, length) == shorter) return shorter;
        shorter.clear();
        for (const auto part : label | std::views::chunk_by(areOneName)) {
            const std::string_view text(part);
            const bool isName =
                isInName(text.front()) && !std::isdigit(static_cast<unsigned char>(text.front()));
            shorter += isName ? elide(text, longestName) : text;
        }
    }
    return elide(shorter, length);
}

std::string qualifiedOp(const Node& node) {
    return printable(node.isStandard() ? node.op : node.domain + "." + node.op);
}

std::string_view nodeLabel(const Node& node) {
    return node.name.empty() ? nodeAddress(node) : node.name;
}

std::string formatBound(const Shapes& shapes, const Clamp& clamp) {
    return formatNumber(clamp.bound, shapes.fact(clamp.limit).element);
}

std::string describeOpsets(std::span<const Opset> opsets) {
    std::vector<std::string> parts;
    for (const Opset& opset : opsets) {
        parts.push_back(formatted("{} {}", isStandardDomain(opset.domain) ? "opset" : printable(opset.domain),
                                  opset.version));
    }
    return parts.empty() ? "no opset" : join(parts, ", ");
}

}  // namespace scalpel
