#pragma once

#include "core/model/tensor_values.h"

namespace scalpel {

// Raw data for any type of real numbers, the packed ones and the 8-bit floats too. Each is the nearest there
// is.
std::string encodeNumbers(ElementType element, std::span<const Number> values);

// Reads any stretch of a tensor's numbers, without the rest. A complex number is two.
class NumberReader {
public:
    explicit NumberReader(const Tensor& tensor);

    uint64_t count() const { return count_; }
    ElementType element() const { return element_; }
    std::vector<Number> read(uint64_t first, uint64_t count) const;

    // In pieces, from the start to the end.
    void forEachPiece(const std::function<void(uint64_t first, std::span<const Number>)>& visit) const;

private:
    ElementType element_;
    BlobPtr raw_;
    uint64_t count_ = 0;
};

}  // namespace scalpel
