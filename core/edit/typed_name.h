#pragma once

#include "core/model/selectors.h"

// Tensor names may hold colons, so "name:value" is split from the right, and only where it has to be.

namespace scalpel {

struct TypedName {
    ValueRef tensor = kNone;
    std::optional<ElementType> element;  // Absent if it was "auto" or left out.
    std::optional<Shape> shape;
};

// NAME, NAME:DTYPE, NAME:[DIMS] or NAME:DTYPE:[DIMS]. The type and the shape may come in either order.
TypedName parseTypedName(const ModelIndex& index, std::string_view word);

// The same, and NAME may be a selector. See selectValues().
std::vector<TypedName> selectTypedNames(const ModelIndex& index, std::string_view word,
                                        const IsEligible& isEligible, std::string_view kind);

}  // namespace scalpel
