#include "core/runtime/values.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

Ort::Value toRuntimeTensor(const Tensor& tensor) {
    Ort::Value value =
        Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), tensor.dims.data(), tensor.dims.size(),
                                 static_cast<ONNXTensorElementDataType>(tensor.element));
    if (tensor.element == ElementType::String) {
        std::vector<const char*> texts(tensor.strings.size());
        std::ranges::transform(tensor.strings, texts.begin(), &std::string::c_str);
        value.FillStringTensor(texts.data(), texts.size());
        return value;
    }
    const BlobPtr raw = rawData(tensor);
    if (raw->size() != rawSize(tensor)) fail("An input's values do not fill its shape.");
    raw->read(0, {static_cast<char*>(value.GetTensorMutableRawData()), raw->size()});
    return value;
}

TensorPtr toTensor(const Ort::Value& value) {
    const auto info = value.GetTensorTypeAndShapeInfo();
    Tensor tensor{.element = toElementType(info.GetElementType()), .dims = info.GetShape()};
    if (tensor.element == ElementType::String) {
        for (size_t i = 0; i < info.GetElementCount(); ++i)
            tensor.strings.push_back(value.GetStringTensorElement(i));
    } else {
        const std::string_view bytes(static_cast<const char*>(value.GetTensorRawData()),
                                     rawSize(tensor).value_or(0));
        tensor.data = ownedBlob(std::string(bytes));
    }
    return std::make_shared<Tensor>(std::move(tensor));
}

// A map is its keys, then its values.
void collect(const Ort::Value& value, std::vector<TensorPtr>& tensors) {
    if (value.IsTensor()) return tensors.push_back(toTensor(value));
    for (size_t i = 0; i < value.GetCount(); ++i)
        collect(value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions()), tensors);
}

}  // namespace

// ONNX Runtime takes ONNX's numbers for the two-bit types, but reports them under numbers of its own.
ElementType toElementType(ONNXTensorElementDataType type) {
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2) return ElementType::UInt2;
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2) return ElementType::Int2;
    return static_cast<ElementType>(type);
}

Ort::Value toRuntimeValue(const Datum& datum) {
    if (!datum.isSequence) return toRuntimeTensor(*datum.tensors.front());
    if (datum.tensors.empty()) fail("ONNX Runtime cannot be given the empty sequence {}.", quote(datum.name));
    std::vector<Ort::Value> members;
    members.reserve(datum.tensors.size());
    for (const TensorPtr& tensor : datum.tensors) members.push_back(toRuntimeTensor(*tensor));
    return Ort::Value::CreateSequence(members);
}

Datum toDatum(std::string name, const Ort::Value& value) {
    Datum datum{std::move(name)};
    if (!value.HasValue()) return datum;
    datum.isSequence = !value.IsTensor();
    collect(value, datum.tensors);
    return datum;
}

}  // namespace scalpel
