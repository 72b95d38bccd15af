#include "tests/support/runtime.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace scalpel::test {

FloatOutputs runSpeechModel(const Path& model, float speed) {
    const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
    Ort::Session session(environment, model.c_str(), Ort::SessionOptions());
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    std::array<int64_t, 5> phonemes = {3, 14, 15, 9, 26};
    const int64_t count = phonemes.size();
    const std::array inputs = {Ort::Value::CreateTensor(memory, phonemes.data(), phonemes.size(), &count, 1),
                               Ort::Value::CreateTensor(memory, &speed, 1, nullptr, 0)};
    const std::array inputNames = {"phonemes", "speed"};

    FloatOutputs outputs;
    for (const std::string& name : session.GetOutputNames()) {
        const char* outputName = name.c_str();
        const auto results = session.Run({}, inputNames.data(), inputs.data(), inputs.size(), &outputName, 1);
        const auto info = results[0].GetTensorTypeAndShapeInfo();
        if (info.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) continue;
        outputs[name].assign_range(std::span(results[0].GetTensorData<float>(), info.GetElementCount()));
    }
    return outputs;
}

}  // namespace scalpel::test
