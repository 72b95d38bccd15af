#pragma once

#include "core/analysis/shapes/expr.h"
#include "core/model/model.h"

namespace scalpel {

// Tensors up to this size are followed element by element. Shapes, pads and slices fit easily.
inline constexpr int64_t kMostFollowedElements = 64;

using Exprs = std::vector<Expr>;
using Integers = std::vector<int64_t>;

// What is known about a value before the model runs.
struct Fact {
    ElementType element = ElementType::Undefined;
    std::vector<Wrapper> wrappers;
    std::optional<Exprs> dims;
    std::optional<Exprs> values;  // Of a small tensor of whole numbers.
    TensorPtr constant;
    // Rests on an overridable default or on a shape stored in the file: good to show, but not to rewrite by.
    bool isAssumed = false;
    std::optional<int64_t> fill;  // The value of every element, however many there are.
    bool isEmptySequence = false;

    bool operator==(const Fact&) const = default;
    Type type() const;
    std::optional<Integers> staticDims() const;
    std::optional<Integers> staticValues() const;
    std::optional<int64_t> followedCount() const;  // The element count, if it is known and small.
};

using FactPtr = std::shared_ptr<const Fact>;

Fact factOf(const TensorPtr& constant);

// In these two, what is not known becomes an unknown whose id starts with `id`.
Fact factOf(const Type& type, const std::string& id);
Fact commonFact(const Fact& a, const Fact& b, const std::string& id);

// A node together with what is known about its inputs.
struct Operands {
    const Node& node;
    int64_t opset;
    std::span<const FactPtr> facts;  // Null where an optional is left out.

    bool has(size_t slot) const { return slot < facts.size() && facts[slot]; }
    const Exprs* dims(size_t slot) const {
        return has(slot) && facts[slot]->dims ? &*facts[slot]->dims : nullptr;
    }
    const Exprs* values(size_t slot) const {
        return has(slot) && facts[slot]->values ? &*facts[slot]->values : nullptr;
    }

    // An operand that older opsets give as an attribute. Empty if it is left out, nothing if it is not known.
    std::optional<Exprs> list(size_t slot, std::string_view attribute) const;
    std::optional<Integers> integers(size_t slot, std::string_view attribute) const;
};

// Nothing if the axis is out of range.
std::optional<size_t> normaliseAxis(int64_t axis, size_t rank);

std::optional<Integers> toIntegers(const Exprs& exprs);

}  // namespace scalpel
