#pragma once

#include <vector>

#include "core/model/blob.h"
#include "core/model/type.h"

namespace scalpel {

// The fields of a message that the model has no member for, encoded as in the file. They are written back
// as they are, which is what makes a save lossless.
using OtherFields = std::string;

struct KeyValue {
    std::string key;
    std::string value;
    OtherFields other;
};

// Which field of TensorProto holds the values, by its number.
enum class Encoding : uint8_t { Floats = 4, Int32s = 5, Int64s = 7, Raw = 9, Doubles = 10, UInt64s = 11 };

// Where the file says that a tensor's bytes are, and what was found there.
struct ExternalData {
    enum class State : uint8_t { Found, Missing, Refused, Ignored };

    std::vector<KeyValue> entries;
    State state = State::Missing;

    std::string_view entry(std::string_view key) const;
    std::string_view location() const { return entry("location"); }
};

struct Tensor {
    std::string name;
    ElementType element = ElementType::Undefined;
    std::vector<int64_t> dims;
    Encoding encoding = Encoding::Raw;
    BlobPtr data;  // Null for strings, and if the file gives no values.
    std::vector<std::string> strings;
    std::optional<ExternalData> external;
    OtherFields other;
    bool prefersExternal = false;  // It was computed from external weights, and is saved like them.

    Type type() const { return {element, toShape(dims)}; }
    uint64_t storedSize() const;
    bool isReadable() const { return !external || external->state == ExternalData::State::Found; }
};

using TensorPtr = std::shared_ptr<const Tensor>;

struct SparseTensor {
    TensorPtr values;
    TensorPtr indices;
    std::vector<int64_t> dims;
    OtherFields other;

    Type denseType() const { return {values ? values->element : ElementType::Undefined, toShape(dims)}; }
};

// Nothing if a dimension is negative or the product is absurd.
std::optional<uint64_t> elementCount(std::span<const int64_t> dims);

// The size of the values in raw form. Nothing for strings and unknown types.
std::optional<uint64_t> rawSize(const Tensor& tensor);

}  // namespace scalpel
