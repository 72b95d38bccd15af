#include "core/analysis/catalogue.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include <onnx/defs/schema.h>

#include "core/base/text.h"

namespace scalpel {
namespace {

const OperandInfo* operandAt(const std::vector<OperandInfo>& operands, size_t slot) {
    if (slot < operands.size()) return &operands[slot];
    return !operands.empty() && operands.back().isVariadic ? &operands.back() : nullptr;
}

std::string slotName(const std::vector<OperandInfo>& operands, size_t slot) {
    const OperandInfo* operand = operandAt(operands, slot);
    if (!operand) return std::to_string(slot);
    return operand->isVariadic ? formatted("{}[{}]", operand->name, slot + 1 - operands.size())
                               : operand->name;
}

OperandInfo describeOperand(const onnx::OpSchema::FormalParameter& formal) {
    std::vector<std::string> types;
    for (const onnx::DataType type : formal.GetTypes()) types.push_back(*type);
    return {formal.GetName(), formal.GetTypeStr(), formal.GetOption() == onnx::OpSchema::Optional,
            formal.GetOption() == onnx::OpSchema::Variadic, std::move(types)};
}

AttributeInfo describeAttribute(const onnx::OpSchema::Attribute& formal) {
    AttributeInfo info{
        formal.name, static_cast<Attribute::Kind>(formal.type), formal.required, {}, formal.description};
    const onnx::AttributeProto& preset = formal.default_value;
    if (preset.has_i()) info.preset = intAttribute(info.name, preset.i());
    if (preset.has_f()) info.preset = realAttribute(info.name, preset.f());
    if (preset.has_s()) info.preset = textAttribute(info.name, preset.s());
    if (preset.ints_size() > 0)
        info.preset = intsAttribute(info.name, {preset.ints().begin(), preset.ints().end()});
    return info;
}

OperatorInfo describeSchema(const onnx::OpSchema* schema) {
    if (!schema) return {};
    OperatorInfo info{.since = schema->since_version(),
                      .doc = schema->doc() ? schema->doc() : "",
                      .isDeprecated = schema->deprecated(),
                      .hasFunctionBody = schema->HasFunction() || schema->HasContextDependentFunction()};
    for (const auto& input : schema->inputs()) info.inputs.push_back(describeOperand(input));
    for (const auto& output : schema->outputs()) info.outputs.push_back(describeOperand(output));
    for (const auto& [name, attribute] : schema->attributes())
        info.attributes.push_back(describeAttribute(attribute));
    std::ranges::sort(info.attributes, {}, &AttributeInfo::name);
    return info;
}

}  // namespace

bool OperandInfo::takes(const Type& type) const {
    std::string spelled = formatted("tensor({})", lowercase(onnxName(type.element)));
    for (const Wrapper& wrapper : std::views::reverse(type.wrappers)) {
        switch (wrapper.kind) {
            case Wrapper::Kind::Sequence: spelled = formatted("seq({})", spelled); break;
            case Wrapper::Kind::Optional: spelled = formatted("optional({})", spelled); break;
            case Wrapper::Kind::Sparse: spelled = formatted("sparse_{}", spelled); break;
            case Wrapper::Kind::Map:
                spelled = formatted("map({},{})", lowercase(onnxName(wrapper.key)), spelled);
                break;
        }
    }
    return std::ranges::contains(types, spelled);
}

const OperandInfo* OperatorInfo::input(size_t slot) const {
    return operandAt(inputs, slot);
}

const OperandInfo* OperatorInfo::output(size_t slot) const {
    return operandAt(outputs, slot);
}

std::string OperatorInfo::inputName(size_t slot) const {
    return slotName(inputs, slot);
}

std::string OperatorInfo::outputName(size_t slot) const {
    return slotName(outputs, slot);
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

std::vector<Node> listOperators(std::span<const Opset> opsets) {
    std::vector<Node> operators;
    for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
        Node node{.op = schema.Name(), .domain = schema.domain()};
        const auto info = lookUpOperator(node, opsets);
        if (opsetVersion(opsets, node.domain) > 0 && info->since > 0 && !info->isDeprecated)
            operators.push_back(std::move(node));
    }
    std::ranges::sort(operators, {}, &Node::op);
    return operators;
}

int64_t newestStandardOpset() {
    return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
}

int64_t firstOpsetWith(const std::string& op) {
    int64_t first = 0;
    for (int64_t opset = newestStandardOpset(); opset > 0; opset = first - 1) {
        const auto info = lookUpOperator({.op = op}, std::array{Opset{"", opset}});
        if (info->since == 0 || (info->isDeprecated && first > 0)) break;
        first = info->since;
    }
    return first;
}

std::string onnxName(ElementType element) {
    return onnx::TensorProto_DataType_Name(static_cast<int>(element));
}

}  // namespace scalpel
