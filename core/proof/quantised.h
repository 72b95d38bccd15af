#pragma once

#include "core/model/index.h"
#include "core/model/tensor_values.h"

// A quantised tensor holds codes, which stand for the numbers (code - zero point) · scale.

namespace scalpel {

struct Quantisation {
    ValueRef scale = kNone;
    ValueRef zeroPoint = kNone;  // It may be left out.
    int64_t axis = 1;
    int64_t blockSize = 0;
};

// As the nodes that make or read the tensor tell it. Nothing if it is not known to hold codes.
std::optional<Quantisation> findQuantisation(const ModelIndex& index, ValueRef value);

// Whether any node makes or reads codes.
bool isQuantised(const ModelIndex& index);

// As float32. Null if the scale or the zero point, which may be null, does not fit the tensor.
TensorPtr dequantise(const TensorPtr& codes, const Quantisation& how, const Tensor& scale,
                     const TensorPtr& zeroPoint);

// With one scale for the whole tensor.
TensorPtr quantise(const Tensor& numbers, ElementType element, Number scale, Number zeroPoint);

// Amends `same`, which has the reference's value for each of the later model: a tensor that only one of the
// models has quantised is paired with the numbers that it stands for.
void pairQuantised(const ModelIndex& reference, const ModelIndex& later, std::vector<ValueRef>& same);

}  // namespace scalpel
