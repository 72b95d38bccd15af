#include <algorithm>

#include "core/edit/fp16/plan.h"

// ONNX Runtime keeps its schemas to itself. In the operators listed here, all floats have one type.

namespace scalpel {
namespace {

constexpr auto kWithOneFloatType = std::to_array<std::string_view>(
    {"Attention", "BiasAdd", "BiasGelu", "BiasSoftmax", "BiasSplitGelu", "EmbedLayerNormalization",
     "FastGelu", "FusedMatMul", "Gelu", "GroupQueryAttention", "MatMulNBits", "MultiHeadAttention",
     "QuickGelu", "RotaryEmbedding", "SkipLayerNormalization", "SkipSimplifiedLayerNormalization"});

}  // namespace

std::shared_ptr<const OperatorInfo> lookUpRuntimeOperator(const Node& node) {
    const bool isMisfiled = node.isOneOf({"LayerNormalization", "SimplifiedLayerNormalization"});
    if (!isMisfiled &&
        (node.domain != kMicrosoftDomain || !std::ranges::contains(kWithOneFloatType, node.op)))
        return nullptr;
    const OperandInfo any{
        .typeVariable = "T", .isVariadic = true, .types = {"tensor(float)", "tensor(float16)"}};
    OperatorInfo info{.since = 1, .inputs = {any}, .outputs = {any}};
    // The mean and the inverse deviation are float32 whatever the node reads.
    const OperandInfo statistic{.typeVariable = "U", .types = {"tensor(float)"}};
    if (isMisfiled || node.op.starts_with("Skip")) info.outputs = {any, statistic, statistic, any};
    return std::make_shared<OperatorInfo>(std::move(info));
}

}  // namespace scalpel
