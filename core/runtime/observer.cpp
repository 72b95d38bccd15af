#include "core/runtime/observer.h"

#include <cstring>

#include "core/base/text.h"
#include "core/runtime/values.h"

namespace scalpel {
namespace {

struct Kernel {
    Observer& observer;
    int64_t id;
    bool keepsValues;

    void Compute(OrtKernelContext* raw) const {  // NOLINT(readability-identifier-naming)
        const Ort::KernelContext context(raw);
        const Ort::ConstValue input = context.GetInput(0);
        Ort::UnownedValue output = context.GetOutput(0, input.GetTensorTypeAndShapeInfo().GetShape());
        const size_t size = input.GetTensorSizeInBytes();
        if (size > 0) std::memcpy(output.GetTensorMutableRawData(), input.GetTensorRawData(), size);
        observer.note(id, keepsValues, input);
    }
};

// NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)
struct Operator : Ort::CustomOpBase<Operator, Kernel> {
    Observer* observer = nullptr;

    void* CreateKernel(const OrtApi& /*api*/, const OrtKernelInfo* raw) const {
        const Ort::ConstKernelInfo info(raw);
        return new Kernel{*observer, info.GetAttribute<int64_t>("id"),
                          info.GetAttribute<int64_t>("keep") != 0};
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

// Both sides are the same program, so this travels as its bytes.
struct Summary {
    Statistics statistics;
    ElementType element;
    uint64_t visits;
    uint64_t order;
    uint64_t offset;
};

constexpr uint64_t kNotKept = UINT64_MAX;

}  // namespace

void Observer::addTo(Ort::SessionOptions& options) {
    auto observe = std::make_shared<Operator>();
    observe->observer = this;
    operator_ = observe;
    domain_.Add(observe.get());
    options.Add(domain_);
}

void Observer::note(int64_t id, bool keepsValues, const Ort::ConstValue& value) {
    const auto info = value.GetTensorTypeAndShapeInfo();
    const std::string_view bytes(static_cast<const char*>(value.GetTensorRawData()),
                                 value.GetTensorSizeInBytes());
    const auto view = [bytes](uint64_t offset, std::span<char> out) {
        bytes.copy(out.data(), out.size(), offset);
    };
    const Tensor tensor{.element = toElementType(info.GetElementType()),
                        .dims = info.GetShape(),
                        .data = computedBlob(bytes.size(), 1, view)};
    auto& [seen, offset] = entries_[id];
    seen.statistics = together(seen.statistics, statisticsOf(tensor));
    if (seen.visits++ > 0) return;
    seen.element = tensor.element;
    seen.dims = tensor.dims;
    seen.order = entries_.size();
    if (!keepsValues) return;
    if (!file_) file_.emplace(dump_);
    offset = file_->size();
    file_->write(bytes);
}

Data Observer::finish() {
    if (file_) file_->commit();
    Data data;
    for (const auto& [id, entry] : entries_) {
        const Observation& seen = entry.observation;
        const Summary summary{seen.statistics, seen.element, seen.visits, seen.order,
                              entry.offset.value_or(kNotKept)};
        std::string bytes(sizeof summary, '\0');
        std::memcpy(bytes.data(), &summary, sizeof summary);
        data.push_back(
            {std::to_string(id),
             {std::make_shared<Tensor>(Tensor{.dims = seen.dims, .data = ownedBlob(std::move(bytes))})}});
    }
    return data;
}

std::map<int64_t, Observation> readObservations(const Data& data, const Path& dump) {
    const auto file = stampOf(dump) ? std::make_shared<const InputFile>(dump) : nullptr;
    std::map<int64_t, Observation> observations;
    for (const Datum& datum : data) {
        Summary summary{};
        datum.tensor()->data->read(0, {reinterpret_cast<char*>(&summary), sizeof summary});
        Observation seen{summary.element, datum.tensor()->dims, summary.statistics, summary.visits,
                         summary.order};
        if (summary.offset != kNotKept) {
            Tensor values{.element = seen.element, .dims = seen.dims};
            values.data = fileBlob({file, summary.offset}, rawSize(values).value_or(0));
            seen.values = std::make_shared<Tensor>(std::move(values));
        }
        observations.emplace(parseInteger(datum.name).value_or(0), std::move(seen));
    }
    return observations;
}

}  // namespace scalpel
