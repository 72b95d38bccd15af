#pragma once

#include "core/model/tensor.h"

namespace scalpel {

// Holds every int64, uint64 and double exactly.
using Number = long double;

// The values laid out as in raw_data, whichever field the file keeps them in.
BlobPtr rawData(const Tensor& tensor);

// All values. Nothing if there are more than `most`, or they are damaged, unavailable or not real numbers.
std::optional<std::vector<Number>> readNumbers(const Tensor& tensor, uint64_t most);

// Up to `count` values from the start, without reading the rest.
std::vector<Number> readLeadingNumbers(const Tensor& tensor, uint64_t count);

// For the types of whole bytes, except the 8-bit floats. Floats are rounded to the nearest.
TensorPtr makeTensor(ElementType element, std::vector<int64_t> dims, std::span<const Number> values,
                     std::string name = {});

TensorPtr makeInt64s(std::span<const int64_t> values);  // A vector.
TensorPtr withName(const TensorPtr& tensor, std::string name);

// A tensor with other values, which keeps the name and doc string of `source` and is saved where that is.
TensorPtr withData(const Tensor& source, ElementType element, std::vector<int64_t> dims, BlobPtr raw);

// Of a matrix of whole bytes. Any read of it reads all of the source.
TensorPtr transposed(const TensorPtr& matrix);

// The shortest text that reads back as the same value of that type.
std::string formatNumber(Number value, ElementType element);

// "3", "[1, 2, 3]" or "[1, 2, …]"
std::string formatValues(const Tensor& tensor, uint64_t most);

}  // namespace scalpel
