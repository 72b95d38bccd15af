#pragma once

#include "core/model/model.h"

namespace scalpel {

struct OperandInfo {
    std::string name;
    std::string typeVariable;  // Operands that share it have the same type.
    bool isOptional = false;
    bool isVariadic = false;
    std::vector<std::string> types;  // As ONNX spells them: "tensor(float)", "seq(tensor(int64))".

    bool takes(const Type& type) const;  // Whatever its shape.
};

struct AttributeInfo {
    std::string name;
    Attribute::Kind kind = Attribute::Kind::Undefined;
    bool isRequired = false;
    std::optional<Attribute> preset;
    std::string doc;
};

// What ONNX's schema says about an operator at one opset.
struct OperatorInfo {
    int64_t since = 0;
    std::string doc;
    std::vector<OperandInfo> inputs;
    std::vector<OperandInfo> outputs;
    std::vector<AttributeInfo> attributes;
    bool isDeprecated = false;
    bool hasFunctionBody = false;  // ONNX defines it by other operators.

    // Null if the schema has no such slot.
    const OperandInfo* input(size_t slot) const;
    const OperandInfo* output(size_t slot) const;

    // "W", "inputs[2]", or the bare number if the schema has no such slot.
    std::string inputName(size_t slot) const;
    std::string outputName(size_t slot) const;
};

// Never null: an operator that ONNX does not know has no names and `since` 0. Any thread may call it.
std::shared_ptr<const OperatorInfo> lookUpOperator(const Node& node, std::span<const Opset> opsets);

// The operators that these opsets have, by name, as nodes with nothing but `op` and `domain`.
std::vector<Node> listOperators(std::span<const Opset> opsets);

int64_t newestStandardOpset();

// The first that has this standard operator, or 0 if none does.
int64_t firstOpsetWith(const std::string& op);

std::string onnxName(ElementType element);  // FLOAT, INT64

}  // namespace scalpel
