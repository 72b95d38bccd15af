#include "core/analysis/catalogue.h"

#include <format>
#include <map>
#include <mutex>

#include <onnx/defs/schema.h>

namespace scalpel {
namespace {

std::string slotName(const std::vector<std::string>& names, bool isVariadic, size_t slot) {
    if (isVariadic && slot + 1 >= names.size())
        return std::format("{}[{}]", names.back(), slot + 1 - names.size());
    return slot < names.size() ? names[slot] : std::to_string(slot);
}

OperatorInfo describeSchema(const onnx::OpSchema* schema) {
    if (!schema) return {};
    OperatorInfo info{schema->since_version(), schema->doc() ? schema->doc() : ""};
    for (const auto& input : schema->inputs()) {
        info.inputs.push_back(input.GetName());
        info.hasVariadicInput = input.GetOption() == onnx::OpSchema::Variadic;
    }
    for (const auto& output : schema->outputs()) {
        info.outputs.push_back(output.GetName());
        info.hasVariadicOutput = output.GetOption() == onnx::OpSchema::Variadic;
    }
    return info;
}

}  // namespace

std::string OperatorInfo::inputName(size_t slot) const {
    return slotName(inputs, hasVariadicInput, slot);
}

std::string OperatorInfo::outputName(size_t slot) const {
    return slotName(outputs, hasVariadicOutput, slot);
}

std::shared_ptr<const OperatorInfo> lookUpOperator(const Node& node, std::span<const Opset> opsets) {
    static std::mutex mutex;
    static std::map<std::tuple<std::string, std::string, int>, std::shared_ptr<const OperatorInfo>> known;
    const std::string domain = node.isStandard() ? "" : node.domain;
    const auto version = static_cast<int>(std::clamp<int64_t>(opsetVersion(opsets, domain), 1, INT32_MAX));
    const std::scoped_lock lock(mutex);
    auto& info = known[{node.op, domain, version}];
    if (!info)
        info = std::make_shared<OperatorInfo>(
            describeSchema(onnx::OpSchemaRegistry::Schema(node.op, version, domain)));
    return info;
}

}  // namespace scalpel
