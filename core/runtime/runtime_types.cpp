#include "core/runtime/runtime_types.h"

#include <algorithm>

#include "core/io/decode.h"
#include "core/io/encode.h"
#include "core/runtime/messages.h"
#include "core/runtime/values.h"

namespace scalpel {
namespace {

Type toType(const Ort::TypeInfo& info) {
    if (info.GetONNXType() != ONNX_TYPE_TENSOR) return {};
    const auto tensor = info.GetTensorTypeAndShapeInfo();
    Type type{toElementType(tensor.GetElementType())};
    if (!tensor.HasShape()) return type;
    const std::vector<int64_t> sizes = tensor.GetShape();
    const std::vector<const char*> symbols = tensor.GetSymbolicDimensions();
    Shape& shape = type.shape.emplace();
    for (size_t i = 0; i < sizes.size(); ++i) {
        shape.push_back(sizes[i] >= 0 ? Dim{.value = sizes[i]} : Dim{.symbol = symbols[i]});
    }
    return type;
}

std::string inferTypes(const std::string& message) {
    const auto request = std::get<OpenRequest>(decodeRequest(ownedBlob(message)));
    Ort::SessionOptions options = plainSessionOptions();
    for (const Path& library : request.options.libraries) options.RegisterCustomOpsLibrary(library.c_str());
    Model model = decodeModel(request.model);
    for (Opset& opset : model.opsets) opset.version = std::min(opset.version, kNewestRuntimeOpset);
    const std::string bytes = encodeModel(model).flatten();
    const Ort::Session session(runtimeEnvironment(), bytes.data(), bytes.size(), options);

    auto typed = std::make_shared<Graph>(Graph{.outputs = model.graph->outputs});
    for (size_t i = 0; i < typed->outputs.size(); ++i)
        typed->outputs[i].type = toType(session.GetOutputTypeInfo(i));
    return encodeModel({.graph = typed}).flatten();
}

}  // namespace

const Service kRuntimeTypes{"ONNX Runtime's types", inferTypes, kTimeoutForOneNode};

std::string encodeTypesRequest(const Model& question) {
    return encodeRequest(OpenRequest{ownedBlob(encodeModel(question).flatten())});
}

std::string runtimeVersion() {
    return Ort::GetVersionString();
}

bool runtimeMayKnow(std::string_view domain) {
    return isStandardDomain(domain) || domain == "ai.onnx.ml" || domain.starts_with("com.microsoft") ||
           !chosenExtensions().operatorLibraries.empty();
}

}  // namespace scalpel
