#include "core/model/element_type.h"

#include <algorithm>
#include <array>
#include <cfloat>

#include "core/base/error.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

using enum NumberKind;

constexpr auto kTraits = std::to_array<ElementTraits>({
    {"?", 0, None},
    {"float32", 32, Float, FLT_MAX},
    {"uint8", 8, Unsigned, UINT8_MAX},
    {"int8", 8, Signed, INT8_MAX},
    {"uint16", 16, Unsigned, UINT16_MAX},
    {"int16", 16, Signed, INT16_MAX},
    {"int32", 32, Signed, INT32_MAX},
    {"int64", 64, Signed, INT64_MAX},
    {"string", 0, None},
    {"bool", 8, Bool, 1},
    {"float16", 16, Float, 65504},
    {"float64", 64, Float, DBL_MAX},
    {"uint32", 32, Unsigned, UINT32_MAX},
    {"uint64", 64, Unsigned, UINT64_MAX},
    {"complex64", 64, Complex},
    {"complex128", 128, Complex},
    {"bfloat16", 16, Float, 0x1.FEp127},
    {"float8e4m3fn", 8, Float, 448},
    {"float8e4m3fnuz", 8, Float, 240},
    {"float8e5m2", 8, Float, 57344},
    {"float8e5m2fnuz", 8, Float, 57344},
    {"uint4", 4, Unsigned, 15},
    {"int4", 4, Signed, 7},
    {"float4e2m1", 4, Float, 6},
    {"float8e8m0", 8, Float, 0x1p127},
    {"uint2", 2, Unsigned, 3},
    {"int2", 2, Signed, 1},
});

bool isListed(ElementType type) {
    return static_cast<size_t>(type) < kTraits.size();
}

}  // namespace

std::span<const ElementTraits> allElementTraits() {
    return kTraits;
}

const ElementTraits& traits(ElementType type) {
    return kTraits[isListed(type) ? static_cast<size_t>(type) : 0];
}

std::string toString(ElementType type) {
    return isListed(type) ? std::string(traits(type).name) : formatted("type{}", static_cast<int>(type));
}

bool isInteger(ElementType type) {
    return traits(type).kind == Signed || traits(type).kind == Unsigned;
}

bool isFloat(ElementType type) {
    return traits(type).kind == Float;
}

bool holdsAll(ElementType wide, ElementType narrow) {
    if (isFloat(wide)) return traits(wide).bits > traits(narrow).bits;
    return traits(wide).largest >= traits(narrow).largest && lowestValue(wide) <= lowestValue(narrow);
}

long double lowestValue(ElementType type) {
    const ElementTraits& element = traits(type);
    if (element.kind == Signed) return -element.largest - 1;
    return element.kind == Float ? -element.largest : 0;
}

ElementType parseElementType(std::string_view name) {
    const std::string wanted = lowercase(trim(name));
    if (wanted == "float") return ElementType::Float;
    if (wanted == "double") return ElementType::Double;
    if (wanted == "half") return ElementType::Float16;
    std::vector<std::string_view> names;
    for (size_t number = 1; number < kTraits.size(); ++number) {
        if (kTraits[number].name == wanted) return static_cast<ElementType>(number);
        names.push_back(kTraits[number].name);
    }
    fail("{} is not an element type such as float32 or int64.{}", quote(name), suggestNearest(name, names));
}

}  // namespace scalpel
