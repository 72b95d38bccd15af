#pragma once

#include "core/model/model.h"

namespace scalpel {

// What ONNX's schema says about an operator at one opset.
struct OperatorInfo {
    int64_t since = 0;
    std::string doc;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    bool hasVariadicInput = false;
    bool hasVariadicOutput = false;

    // "W", "inputs[2]", or the bare number if the schema has no such slot.
    std::string inputName(size_t slot) const;
    std::string outputName(size_t slot) const;
};

// Never null: an operator that ONNX does not know has no names and `since` 0. Any thread may call it.
std::shared_ptr<const OperatorInfo> lookUpOperator(const Node& node, std::span<const Opset> opsets);

}  // namespace scalpel
