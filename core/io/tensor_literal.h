#pragma once

#include "core/model/model.h"
#include "core/model/tensor_values.h"

// A tensor as a user types it: 2.5, [1, 2], or with its type int32[2,2] {1, 2, 3, 4}.

namespace scalpel {

// `element` is for a tensor that names no type. If it is undefined too, whole numbers are int64 and others
// float32.
TensorPtr parseTensor(std::string_view text, ElementType element);

// In the input's type. One number fills its shape.
TensorPtr parseValuesOf(const ValueInfo& input, std::string_view text);

// Fails unless the type can hold the number.
Number parseElement(std::string_view text, ElementType element);

// Without the brackets, if there are any.
std::vector<std::string> listItems(std::string_view text);
bool areWhole(const std::vector<std::string>& items);

}  // namespace scalpel
