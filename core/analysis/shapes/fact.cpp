#include "core/analysis/shapes/fact.h"

#include <algorithm>
#include <cmath>

#include "core/base/format.h"
#include "core/model/dimension_names.h"
#include "core/model/tensor_values.h"

namespace scalpel {

std::optional<Integers> toIntegers(const Exprs& exprs) {
    Integers integers;
    integers.reserve(exprs.size());
    for (const Expr& expr : exprs) {
        const auto number = expr.number();
        if (!number) return std::nullopt;
        integers.push_back(*number);
    }
    return integers;
}

Type Fact::type() const {
    Type type{.element = element, .wrappers = wrappers};
    if (dims) {
        Shape& shape = type.shape.emplace();
        for (const Expr& dim : *dims) shape.push_back(dim.toDim());
    }
    return type;
}

std::optional<Integers> Fact::staticDims() const {
    return wrappers.empty() ? dims.and_then(toIntegers) : std::nullopt;
}

std::optional<Integers> Fact::staticValues() const {
    return values.and_then(toIntegers);
}

std::optional<int64_t> Fact::followedCount() const {
    const auto count = staticDims().and_then(elementCount);
    return count && *count <= kMostFollowedElements ? std::optional<int64_t>(*count) : std::nullopt;
}

Fact factOf(const TensorPtr& constant) {
    Fact fact{.element = constant->element, .constant = constant};
    if (elementCount(constant->dims)) fact.dims.emplace(constant->dims.begin(), constant->dims.end());
    // Float vectors beyond a shape's length are weights, and reading them would cost time for nothing.
    const auto numbers = readNumbers(*constant, isFloat(constant->element) ? 8 : kMostFollowedElements);
    const Number limit = isFloat(constant->element) ? 1 << 24 : 0x1p63L;
    const auto isWhole = [&](Number number) {
        return number == std::trunc(number) && number >= -limit && number < limit;
    };
    if (numbers && std::ranges::all_of(*numbers, isWhole)) {
        Exprs& values = fact.values.emplace();
        for (const Number number : *numbers) values.emplace_back(static_cast<int64_t>(number));
    }
    return fact;
}

Fact factOf(const Type& type, const std::string& id) {
    Fact fact{type.element, type.wrappers};
    if (!type.shape) return fact;
    Exprs& dims = fact.dims.emplace();
    for (const Dim& dim : *type.shape) {
        if (dim.value && *dim.value >= 0) {
            dims.emplace_back(*dim.value);
        } else {
            dims.push_back(isPlaceholder(dim.symbol) ? Expr::unknownSize(formatted("{}.{}", id, dims.size()))
                                                     : Expr::symbol(dim.symbol));
        }
    }
    return fact;
}

Fact commonFact(const Fact& a, const Fact& b, const std::string& id) {
    if (a == b || b.isEmptySequence) return a;
    if (a.isEmptySequence) return b;
    Fact common{.isAssumed = a.isAssumed || b.isAssumed};
    if (a.element != b.element || a.wrappers != b.wrappers) return common;
    common.element = a.element;
    common.wrappers = a.wrappers;
    if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) return common;
    Exprs& dims = common.dims.emplace(*a.dims);
    for (size_t i = 0; i < dims.size(); ++i) {
        if (dims[i] != (*b.dims)[i]) dims[i] = Expr::unknownSize(formatted("{}.{}", id, i));
    }
    if (a.dims == b.dims && a.values == b.values) common.values = a.values;
    return common;
}

std::optional<Exprs> Operands::list(size_t slot, std::string_view attribute) const {
    if (has(slot)) return facts[slot]->values;
    const auto integers = node.integers(attribute);
    return Exprs(integers.begin(), integers.end());
}

std::optional<Integers> Operands::integers(size_t slot, std::string_view attribute) const {
    return list(slot, attribute).and_then(toIntegers);
}

std::optional<size_t> normaliseAxis(int64_t axis, size_t rank) {
    const auto count = static_cast<int64_t>(rank);
    if (axis < -count || axis >= count) return std::nullopt;
    return axis < 0 ? axis + count : axis;
}

}  // namespace scalpel
