#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/element_type.h"

namespace scalpel {

// A number, a symbol such as "batch", or neither.
struct Dim {
    std::optional<int64_t> value;
    std::string symbol;

    bool operator==(const Dim&) const = default;
};

using Shape = std::vector<Dim>;

// A container around a tensor.
struct Wrapper {
    enum class Kind : uint8_t { Sequence, Optional, Map, Sparse };
    Kind kind = Kind::Sequence;
    ElementType key = ElementType::Undefined;  // Of a map.

    bool operator==(const Wrapper&) const = default;
};

// Every ONNX type is a tensor inside zero or more containers, so the tree is kept as a list.
struct Type {
    ElementType element = ElementType::Undefined;
    std::optional<Shape> shape;     // Empty for a scalar, absent if even the rank is unknown.
    std::vector<Wrapper> wrappers;  // Outermost first.

    bool operator==(const Type&) const = default;
    bool isKnown() const { return element != ElementType::Undefined; }
    bool isTensor() const { return wrappers.empty(); }
};

Shape toShape(std::span<const int64_t> dims);

std::string toString(const Shape& shape);  // batch×3×224×224, or "scalar"
std::string toString(const Type& type);    // float32[batch,3], sequence<int64[2]>

// Reads "[1,3,h,?]". The brackets may be left out, and -1 is an unknown dimension too.
Shape parseShape(std::string_view text);

}  // namespace scalpel
