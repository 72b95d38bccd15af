#include "core/model/floats.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/tensor_coding.h"

namespace scalpel {

BlobPtr wholeFloats(const Tensor& tensor) {
    BlobPtr raw = rawData(tensor);
    if (raw->size() != rawSize(tensor))
        fail("{} cannot be converted: it is {}, but has {} of values.", quote(tensor.name),
             toString(tensor.type()), counted(raw->size(), "byte"));
    return raw;
}

std::vector<float> readFloats(const Tensor& tensor) {
    const NumberReader reader(tensor);
    std::vector<float> values(reader.count());
    if (tensor.element == ElementType::Float) {
        readElements<float>(*rawData(tensor), 0, values);
        return values;
    }
    reader.forEachPiece([&](uint64_t first, std::span<const Number> piece) {
        for (const Number value : piece) values[first++] = static_cast<float>(value);
    });
    return values;
}

TensorPtr makeFloats(std::vector<int64_t> dims, std::span<const float> values) {
    return withData({}, ElementType::Float, std::move(dims),
                    ownedBlob({reinterpret_cast<const char*>(values.data()), values.size_bytes()}));
}

}  // namespace scalpel
