#pragma once

#include "core/base/progress.h"
#include "core/model/tensor.h"

// NumPy's file format, in either byte order and either layout.

namespace scalpel {

// The values are copied, so the file may change afterwards.
TensorPtr readNpy(const Path& path);
TensorPtr decodeNpy(const BlobPtr& file);

// A type that NumPy lacks is widened, without loss: bfloat16 and the small floats to float32, and the packed
// integers to 8 bits.
void writeNpy(const Tensor& tensor, const Path& path, const Progress& progress);
BlobPtr encodeNpy(const Tensor& tensor);

// The same numbers in another type. Fails if one does not fit; floats are rounded.
TensorPtr convertElements(const TensorPtr& tensor, ElementType element);

}  // namespace scalpel
