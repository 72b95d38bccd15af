#include "core/runtime/observer.h"

#include <cstring>

#include "core/runtime/values.h"

namespace scalpel {
namespace {

struct Kernel {
    Observer& observer;
    int64_t id;
    Look look;

    void Compute(OrtKernelContext* raw) const {  // NOLINT(readability-identifier-naming)
        const Ort::KernelContext context(raw);
        const Ort::ConstValue input = context.GetInput(0);
        Ort::UnownedValue output = context.GetOutput(0, input.GetTensorTypeAndShapeInfo().GetShape());
        const size_t size = input.GetTensorSizeInBytes();
        if (size > 0) std::memcpy(output.GetTensorMutableRawData(), input.GetTensorRawData(), size);
        observer.note(id, look, input);
    }
};

// NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)
struct Operator : Ort::CustomOpBase<Operator, Kernel> {
    Observer* observer = nullptr;

    void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* raw) const {
        const Ort::ConstKernelInfo info(raw);
        return new Kernel{*observer, info.GetAttribute<int64_t>("id"),
                          static_cast<Look>(info.GetAttribute<int64_t>("look"))};
    }
    const char* GetName() const { return kObserverOp; }
    size_t GetInputTypeCount() const { return 1; }
    size_t GetOutputTypeCount() const { return 1; }
    ONNXTensorElementDataType GetInputType(size_t /*slot*/) const {
        return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    }
    ONNXTensorElementDataType GetOutputType(size_t /*slot*/) const {
        return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    }
};
// NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

}  // namespace

void Observer::addTo(Ort::SessionOptions& options) {
    auto observe = std::make_shared<Operator>();
    observe->observer = this;
    operator_ = observe;
    domain_.Add(observe.get());
    options.Add(domain_);
}

void Observer::note(int64_t id, Look look, const Ort::ConstValue& value) {
    const auto info = value.GetTensorTypeAndShapeInfo();
    const std::string_view bytes(static_cast<const char*>(value.GetTensorRawData()),
                                 value.GetTensorSizeInBytes());
    const auto view = [bytes](uint64_t offset, std::span<char> out) {
        bytes.copy(out.data(), out.size(), offset);
    };
    const Tensor tensor{.element = toElementType(info.GetElementType()),
                        .dims = info.GetShape(),
                        .data = computedBlob(bytes.size(), 1, view)};
    SeenTensor& entry = entries_.try_emplace(id, id).first->second;
    Observation& seen = entry.observation;
    if (look >= Look::Statistics) {
        seen.statistics = together(seen.statistics, statisticsOf(tensor));
    } else if (look != Look::Shape && tensor.element == ElementType::Float) {
        const std::span floats(value.GetTensorData<float>(), bytes.size() / sizeof(float));
        seen.spread.merge(spreadOf(floats, look == Look::Histogram));
    }
    if (seen.visits++ > 0) return;
    seen.element = tensor.element;
    seen.dims = tensor.dims;
    seen.order = entries_.size();
    if (look != Look::Values) return;
    if (!file_) file_.emplace(dump_, Durability::Scratch);
    entry.offset = file_->size();
    file_->write(bytes);
}

std::vector<SeenTensor> Observer::takeSeen() {
    if (file_) file_->commit();
    file_.reset();
    std::vector<SeenTensor> seen;
    seen.reserve(entries_.size());
    for (auto& [id, entry] : entries_) seen.push_back(std::move(entry));
    entries_.clear();
    return seen;
}

}  // namespace scalpel
