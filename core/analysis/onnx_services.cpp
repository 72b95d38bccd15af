#include "core/analysis/onnx_services.h"

#include <algorithm>

#include <onnx/checker.h>
#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include "core/base/text.h"

namespace scalpel {
namespace {

onnx::ModelProto parse(const std::string& request) {
    onnx::ModelProto model;
    if (!model.ParseFromString(request))
        fail("Protobuf cannot parse the model; it may be nested too deeply.");
    return model;
}

// ONNX wraps the cause in layers of context, on several lines.
std::string plainCause(std::string_view message) {
    if (const size_t inner = message.rfind("InferenceError] "); inner != std::string_view::npos) {
        message.remove_prefix(message.find(' ', inner));
    }
    return printable(trim(message.substr(0, message.find('\n'))));
}

std::string inferShapes(const std::string& request) {
    onnx::ModelProto model = parse(request);
    try {
        onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                           onnx::ShapeInferenceOptions(false, 1, false));
    } catch (const std::exception& error) {
        throw Failure(plainCause(error.what()));
    }
    onnx::GraphProto& graph = *model.mutable_graph();
    // ONNX types an output that has no type yet as if it were an inner value.
    for (const onnx::ValueInfoProto& inferred : graph.value_info()) {
        for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
            if (output.name() == inferred.name()) output = inferred;
        }
    }
    graph.clear_node();
    return model.SerializeAsString();
}

std::string checkNodes(const std::string& request) {
    onnx::ModelProto model = parse(request);
    onnx::checker::CheckerContext context;
    context.set_ir_version(static_cast<int>(model.ir_version()));
    std::unordered_map<std::string, int> opsets;
    for (const auto& opset : model.opset_import()) opsets[opset.domain()] = static_cast<int>(opset.version());
    context.set_opset_imports(opsets);
    const auto isTyped = [](const onnx::ValueInfoProto& input) {
        return input.type().tensor_type().elem_type() != 0;
    };
    try {
        for (const onnx::NodeProto& node : model.graph().node()) onnx::checker::check_node(node, context, {});
        if (std::ranges::all_of(model.graph().input(), isTyped))
            onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                               onnx::ShapeInferenceOptions(true, 1, false));
    } catch (const std::exception& error) {
        throw Failure(plainCause(error.what()));
    }
    return {};
}

// The newest that the opset can use, or else the oldest.
int bodyVersionFor(const std::vector<int>& versions, int opset) {
    const auto newer = std::ranges::upper_bound(versions, opset);
    return newer == versions.begin() ? *newer : *std::prev(newer);
}

std::string buildFunctionBody(const std::string& request) {
    onnx::ModelProto model = parse(request);
    const onnx::NodeProto& node = model.graph().node(0);
    const auto opset = static_cast<int>(model.opset_import(0).version());
    const onnx::OpSchema& schema = *onnx::OpSchemaRegistry::Schema(node.op_type(), opset);
    onnx::FunctionProto& function = *model.add_functions();
    if (schema.HasFunction()) {
        function = *schema.GetFunction(bodyVersionFor(schema.function_opset_versions(), opset));
        return model.SerializeAsString();
    }
    std::vector<onnx::TypeProto> types;
    for (const onnx::ValueInfoProto& input : model.graph().input()) types.push_back(input.type());
    const onnx::FunctionBodyBuildContextImpl context(node, types);
    const int version = bodyVersionFor(schema.context_dependent_function_opset_versions(), opset);
    if (!schema.BuildContextDependentFunction(context, function, version))
        fail("ONNX has no definition of it for these types and attributes");
    return model.SerializeAsString();
}

std::string checkFully(const std::string& request) {
    try {
        onnx::checker::check_model(parse(request), true);
    } catch (const std::exception& error) {
        std::vector<std::string> lines;
        for (const std::string& line : split(error.what(), '\n')) {
            if (!trim(line).empty()) lines.emplace_back(trim(line));
        }
        return elide(printable(join(lines, " ")), 500);
    }
    return {};
}

}  // namespace

const Service kShapeInference{"shape inference", inferShapes, kTimeoutForOneNode};
const Service kNodeCheck{"ONNX's check of a node", checkNodes, kTimeoutForOneNode};
const Service kFunctionBody{"ONNX's definition of an operator", buildFunctionBody, kTimeoutForOneNode};
const Service kFullCheck{"ONNX's checker", checkFully};

}  // namespace scalpel
