#pragma once

#include "core/model/tensor.h"

namespace scalpel {

inline constexpr double kLargestHalf = 65504;

// A float32 tensor as float16 or bfloat16, rounded to the nearest. It is converted whenever it is read.
TensorPtr toHalf(const Tensor& tensor, ElementType half);

// A float16 tensor as float32, converted whenever it is read.
TensorPtr fromFloat16(const Tensor& tensor);

// Of the absolute values that are finite and not zero. Both are 0 if there is none.
struct Magnitudes {
    float smallest = 0;
    float largest = 0;
};

// Reads a float32 tensor in pieces.
Magnitudes magnitudesOf(const Tensor& tensor);

}  // namespace scalpel
