#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace scalpel {

// ONNX's numbering. A file from a newer ONNX may hold a number that is not listed.
enum class ElementType : int32_t {
    Undefined,
    Float,
    UInt8,
    Int8,
    UInt16,
    Int16,
    Int32,
    Int64,
    String,
    Bool,
    Float16,
    Double,
    UInt32,
    UInt64,
    Complex64,
    Complex128,
    BFloat16,
    Float8E4M3FN,
    Float8E4M3FNUZ,
    Float8E5M2,
    Float8E5M2FNUZ,
    UInt4,
    Int4,
    Float4E2M1,
    Float8E8M0,
    UInt2,
    Int2,
};

enum class NumberKind : uint8_t { None, Bool, Signed, Unsigned, Float, Complex };

struct ElementTraits {
    std::string_view name;  // As NumPy spells it.
    int bits = 0;
    NumberKind kind = NumberKind::None;
    long double largest = 0;
};

std::span<const ElementTraits> allElementTraits();  // By ElementType.
const ElementTraits& traits(ElementType type);
std::string toString(ElementType type);
bool isInteger(ElementType type);
bool isFloat(ElementType type);
long double lowestValue(ElementType type);

// For two floats, or two types of whole numbers: whether the first has every value of the second.
bool holdsAll(ElementType wide, ElementType narrow);

// Takes NumPy's and ONNX's spellings, in any case.
ElementType parseElementType(std::string_view name);

}  // namespace scalpel
