#include "core/edit/opset/operands.h"

#include <algorithm>
#include <numeric>

namespace scalpel::opset {
namespace {

// The input's own type, or else that of the result, which the file may declare.
ElementType ownType(const Site& site) {
    const ElementType element = site.element(0);
    return element != ElementType::Undefined ? element : site.fact(site.output(0)).element;
}

// In a function, a Constant can stand for the caller's attribute, if every call gives one.
std::optional<std::string> callersValue(Site& site, const std::string& name, std::string constantAttribute) {
    constexpr int64_t kFirstWithPlainConstants = 12;
    const Attribute* given = site.node.attribute(name);
    if (!given || given->reference.empty() || site.target() < kFirstWithPlainConstants) return std::nullopt;
    if (std::ranges::contains(site.candidates(name), nullptr)) return std::nullopt;
    Attribute reference = *given;
    reference.name = std::move(constantAttribute);
    return site.add("Constant", {}, {reference});
}

std::string floatToInputType(Site& site, const std::string& value) {
    constexpr int64_t kFirstWithCastLike = 15;
    const ElementType element = ownType(site);
    if (element == ElementType::Float) return value;
    if (element != ElementType::Undefined) return site.add("Cast", {value}, {castTo(element)});
    if (site.target() >= kFirstWithCastLike) return site.add("CastLike", {value, site.input(0)});
    site.warn("The type that {} works on is not known, and was taken to be float32.");
    return value;
}

// The input's value if it is a constant whose bytes can go into one of other dimensions.
TensorPtr reshapeableConstant(const Site& site, size_t slot) {
    const Fact& fact = site.fact(site.input(slot));
    const bool isUsable =
        fact.constant && !fact.isAssumed && fact.constant->data && fact.constant->isReadable();
    return isUsable ? fact.constant : nullptr;
}

std::string withDims(Site& site, const Tensor& tensor, Integers dims) {
    return site.constant(withData(tensor, tensor.element, std::move(dims), rawData(tensor)), "operand");
}

}  // namespace

int64_t positiveAxis(int64_t axis, int64_t rank) {
    const auto position = normaliseAxis(axis, rank);
    if (!position) fail("its axis {} is out of range", axis);
    return static_cast<int64_t>(*position);
}

void renameAttribute(Node& node, std::string_view from, std::string_view to) {
    for (Attribute& attribute : node.attributes) {
        if (attribute.name == from) attribute.name = to;
    }
}

void listToInput(Site& site, const std::string& name, size_t slot) {
    if (const auto passed = callersValue(site, name, "value_ints")) {
        site.setInput(slot, *passed);
    } else if (site.attribute(name)) {
        site.setInput(slot, site.int64s(site.integers(name), name));
    }
    site.node.erase(name);
}

void inputToList(Site& site, size_t slot, const std::string& name) {
    const Integers values = site.requireIntegers(slot, name);
    if (!values.empty()) site.node.set(intsAttribute(name, values));
    site.setInput(slot, "");
}

void realToInput(Site& site, const std::string& name, size_t slot) {
    if (const auto passed = callersValue(site, name, "value_float")) {
        site.setInput(slot, floatToInputType(site, *passed));
    } else if (site.attribute(name)) {
        site.setInput(slot, scalarOfInputType(site, site.real(name, 0), name));
    }
    site.node.erase(name);
}

std::optional<float> exactReal(const Site& site, size_t slot) {
    const auto values = site.values(site.input(slot));
    if (!values || values->size() != 1) return std::nullopt;
    const auto narrow = static_cast<float>(values->front());
    const bool isRounded = narrow < values->front() || narrow > values->front();
    return isRounded ? std::nullopt : std::optional(narrow);
}

void refuseValues(const Site& site, std::string_view name, std::initializer_list<std::string_view> values,
                  std::string_view clause) {
    for (const Attribute* given : site.candidates(name)) {
        if (given && given->text && std::ranges::contains(values, *given->text)) fail("{}", clause);
    }
}

std::string scalar(Site& site, ElementType element, Number value, std::string_view role) {
    return filled(site, element, {}, value, role);
}

std::string scalarOfInputType(Site& site, Number value, std::string_view role) {
    const ElementType element = ownType(site);
    if (element != ElementType::Undefined) return scalar(site, element, value, role);
    return floatToInputType(site, scalar(site, ElementType::Float, value, role));
}

std::string filled(Site& site, ElementType element, const Integers& dims, Number value,
                   std::string_view role) {
    constexpr uint64_t kMostFilled = 1 << 24;
    const auto count = elementCount(dims);
    if (!count || *count > kMostFilled) fail("the constant for its {} would be too large", role);
    return site.constant(makeTensor(element, dims, Numbers(*count, value)), role);
}

std::string dimension(Site& site, int64_t axis) {
    const int64_t position = site.rank(0) ? positiveAxis(axis, *site.rank(0)) : axis;
    const std::string shape = site.add("Shape", {site.input(0)});
    return site.add("Gather", {shape, site.int64s({position}, "axis")});
}

std::string withTrailingOnes(Site& site, size_t slot, int64_t count) {
    if (count <= 0) return site.input(slot);
    if (const TensorPtr tensor = reshapeableConstant(site, slot)) {
        Integers dims = tensor->dims;
        dims.resize(dims.size() + count, 1);
        return withDims(site, *tensor, dims);
    }
    Integers axes(count);
    std::ranges::iota(axes, site.requireRank(slot));
    return site.add("Unsqueeze", {site.input(slot), site.int64s(axes, "axes")});
}

std::string squeezed(Site& site, size_t slot, const Integers& axes) {
    if (axes.empty()) return site.input(slot);
    const TensorPtr tensor = reshapeableConstant(site, slot);
    if (!tensor) return site.add("Squeeze", {site.input(slot), site.int64s(axes, "axes")});
    Integers dims;
    for (int64_t axis = 0; axis < std::ssize(tensor->dims); ++axis) {
        if (!std::ranges::contains(axes, axis)) dims.push_back(tensor->dims[axis]);
    }
    return withDims(site, *tensor, dims);
}

void reshapeOutputLike(Site& site, const std::string& other) {
    Attributes attributes;
    if (site.target() >= 14) attributes.push_back(intAttribute("allowzero", 1));
    site.append(0, "Reshape", {site.add("Shape", {other})}, attributes);
}

std::string spreadOverAxes(Site& site, const std::string& values, const std::string& defaults,
                           const Integers& axes, int64_t rows) {
    const int64_t rank = site.requireRank(0);
    // Positions in the defaults followed by the values.
    Integers positions(rows * rank);
    std::ranges::iota(positions, 0);
    int64_t next = rows * rank;
    for (int64_t row = 0; row < rows; ++row) {
        for (const int64_t axis : axes) positions[row * rank + positiveAxis(axis, rank)] = next++;
    }
    Numbers pool = site.values(defaults).value_or(Numbers());
    pool.append_range(site.values(values).value_or(Numbers()));
    if (!site.fact(defaults).constant || std::ssize(pool) != next) {
        const std::string joined = site.add("Concat", {defaults, values}, {intAttribute("axis", 0)});
        return site.add("Gather", {joined, site.int64s(positions, "positions")});
    }
    Numbers spread;
    for (const int64_t position : positions) spread.push_back(pool[position]);
    return site.constant(makeTensor(site.fact(defaults).element, {rows * rank}, spread), "all_axes");
}

}  // namespace scalpel::opset
