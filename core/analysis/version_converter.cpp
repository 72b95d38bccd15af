#include "core/analysis/version_converter.h"

#include <algorithm>

#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include "core/base/text.h"
#include "core/io/decode.h"
#include "core/io/encode.h"

// The converter's header defines all its adapters inline, and takes a minute to compile.
namespace onnx::version_conversion {
ModelProto ConvertVersion(const ModelProto& model,
                          int targetVersion);  // NOLINT(readability-identifier-naming)
}

namespace scalpel {
namespace {

// The full check, but without its demand that inputs and outputs have a known type and rank.
void check(onnx::ModelProto model) {
    onnx::checker::CheckerContext context;
    context.set_ir_version(static_cast<int>(model.ir_version()));
    context.set_opset_imports({{"", model.opset_import(0).version()}});
    for (const onnx::NodeProto& node : model.graph().node()) onnx::checker::check_node(node, context, {});
    const auto isTyped = [](const onnx::ValueInfoProto& input) {
        return input.type().tensor_type().elem_type() != 0;
    };
    if (std::ranges::all_of(model.graph().input(), isTyped))
        onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                           onnx::ShapeInferenceOptions(true, 1, false));
}

// The request is the opset, a newline and the model.
std::string convert(const std::string& request) {
    const size_t newline = request.find('\n');
    onnx::ModelProto model;
    if (!model.ParseFromString(request.substr(newline + 1))) fail("Protobuf cannot parse the node.");
    try {
        const int target = std::stoi(request.substr(0, newline));
        if (model.opset_import(0).version() != target)
            model = onnx::version_conversion::ConvertVersion(model, target);
        check(model);
    } catch (const std::exception& error) {
        std::string_view message = error.what();
        for (const std::string_view lead : {"` failed: ", "Error] "}) {
            if (const size_t found = message.rfind(lead); found != std::string_view::npos)
                message.remove_prefix(found + lead.size());
        }
        throw Failure(printable(trim(message.substr(0, message.find('\n')))));
    }
    return model.SerializeAsString();
}

}  // namespace

const Service kVersionConversion{"ONNX's version converter", convert};

Model convertVersion(const Model& model, int64_t opset, Workers& workers, const Progress& progress) {
    const std::string request = std::format("{}\n{}", opset, encodeModel(model).flatten());
    return decodeModel(ownedBlob(workers.call(kVersionConversion, request, progress)));
}

}  // namespace scalpel
