#pragma once

#include <memory>

#include "core/model/tensor.h"

namespace scalpel {

// Quantises K×N matrices to four bits, with a scale for each block of rows of a column. That is done whenever
// the tensors are read. One pass gives both, and the last result is kept, so that a save reads a weight once.
class Int4Packer {
public:
    enum class Layout : uint8_t {
        MatMulNBits,  // uint8 [N, blocks, size/2] around 8, and scales [N, blocks] of either sign.
        Standard,     // int4 [K, N], and positive scales [blocks, N].
    };

    struct Packed {
        TensorPtr codes;
        TensorPtr scales;
    };

    Int4Packer(Layout layout, int64_t blockSize);

    // `isTransposed` if the weight is stored as N×K.
    Packed pack(const TensorPtr& weight, bool isTransposed) const;

private:
    struct Shared;
    std::shared_ptr<Shared> shared_;
};

}  // namespace scalpel
