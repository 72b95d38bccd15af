#include "core/runtime/evaluate.h"

#include <algorithm>

#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/io/storage_plan.h"
#include "core/runtime/environment.h"

namespace scalpel {
namespace {

constexpr size_t kLargestReplyInMemory = 4 << 20;

// Replies with a graph whose initializers are the results.
std::string run(const std::string& request) {
    Ort::Session session(runtimeEnvironment(), request.data(), request.size(), plainSessionOptions());
    const std::vector<std::string> names = session.GetOutputNames();
    std::vector<const char*> wanted(names.size());
    std::ranges::transform(names, wanted.begin(), &std::string::c_str);
    auto results = std::make_shared<Graph>();
    for (const Ort::Value& value : session.Run({}, nullptr, nullptr, 0, wanted.data(), wanted.size())) {
        const auto info = value.GetTensorTypeAndShapeInfo();
        Tensor tensor{.element = static_cast<ElementType>(info.GetElementType()), .dims = info.GetShape()};
        const std::string_view bytes(static_cast<const char*>(value.GetTensorRawData()),
                                     rawSize(tensor).value_or(0));
        tensor.data = ownedBlob(std::string(bytes));
        results->initializers.push_back(std::make_shared<Tensor>(std::move(tensor)));
    }
    return encodeModel({.graph = results}).flatten();
}

}  // namespace

const Service kEvaluation{"ONNX Runtime", run};

std::vector<TensorPtr> evaluate(const Model& model, Workers& workers, const Progress& progress) {
    std::string reply = workers.call(kEvaluation, encodeModel(withInlineData(model)).flatten(), progress);
    const size_t size = reply.size();
    const BlobPtr source =
        size > kLargestReplyInMemory ? fileBlob({spill(reply)}, size) : ownedBlob(std::move(reply));
    return decodeModel(source).graph->initializers;
}

}  // namespace scalpel
