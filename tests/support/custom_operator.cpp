// A library of one custom operator for ONNX Runtime: test.Twice doubles a float tensor.

#define ORT_API_MANUAL_INIT
#include <onnxruntime/core/session/onnxruntime_lite_custom_op.h>

namespace {

void twice(const Ort::Custom::Tensor<float>& input, Ort::Custom::Tensor<float>& output) {
    float* values = output.Allocate(input.Shape());
    for (int64_t i = 0; i < input.NumberOfElement(); ++i) values[i] = 2 * input.Data()[i];
}

}  // namespace

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* api) {
    Ort::InitApi(api->GetApi(ORT_API_VERSION));
    static const std::unique_ptr<Ort::Custom::OrtLiteCustomOp> op(
        Ort::Custom::CreateLiteCustomOp("Twice", "CPUExecutionProvider", twice));
    static Ort::CustomOpDomain domain("test");
    domain.Add(op.get());
    Ort::UnownedSessionOptions(options).Add(domain);
    return nullptr;
}
