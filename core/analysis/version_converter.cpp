#include "core/analysis/version_converter.h"

#include <onnx/onnx_pb.h>

#include "core/analysis/onnx_services.h"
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

// The request is the opset, a newline and the model.
std::string convert(const std::string& request) {
    const size_t newline = request.find('\n');
    onnx::ModelProto model;
    if (!model.ParseFromString(request.substr(newline + 1))) fail("Protobuf cannot parse the node.");
    try {
        const int target = std::stoi(request.substr(0, newline));
        if (model.opset_import(0).version() != target)
            model = onnx::version_conversion::ConvertVersion(model, target);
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

const Service kVersionConversion{"ONNX's version converter", convert, kPatienceForOneNode};

Model convertVersion(const Model& model, int64_t opset, Workers& workers, const Progress& progress) {
    const std::string request = formatted("{}\n{}", opset, encodeModel(model).flatten());
    std::string converted = workers.call(kVersionConversion, request, progress);
    workers.call(kNodeCheck, converted, progress);
    return decodeModel(ownedBlob(std::move(converted)));
}

}  // namespace scalpel
