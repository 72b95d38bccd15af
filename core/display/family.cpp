#include "core/display/family.h"

#include <unordered_map>

#include "core/base/text.h"

namespace scalpel {

Family familyOf(const Node& node) {
    static const auto kFamilies = [] {
        const std::array<std::pair<Family, std::string_view>, 6> lists = {{
            {Family::Layer, "Gemm MatMul Einsum LSTM GRU RNN FusedGemm FusedMatMul"},
            {Family::Activation,
             "Sigmoid HardSigmoid HardSwish Swish Tanh Softmax LogSoftmax Softplus Softsign Elu Selu Celu "
             "Mish Erf Clip"},
            {Family::Shape,
             "Shape Size Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile ConstantOfShape Range "
             "DepthToSpace SpaceToDepth"},
            {Family::Tensor,
             "Concat Split Slice Pad Resize Upsample Gather GatherElements GatherND Scatter ScatterElements "
             "ScatterND Compress OneHot TopK NonZero Trilu"},
            {Family::Quantisation, "MatMulInteger ConvInteger MatMulNBits"},
            {Family::ControlFlow, "If Loop Scan SequenceMap"},
        }};
        std::unordered_map<std::string, Family> families = {{"LRN", Family::Normalisation},
                                                            {"RoiAlign", Family::Pool},
                                                            {"RotaryEmbedding", Family::Attention}};
        for (const auto& [family, ops] : lists) {
            for (const std::string& op : split(ops, ' ')) families[op] = family;
        }
        return families;
    }();
    const std::string& op = node.op;
    if (const auto found = kFamilies.find(op); found != kFamilies.end()) return found->second;
    if (op.contains("uantize") || op.starts_with("QLinear")) return Family::Quantisation;
    if (op.contains("Attention")) return Family::Attention;
    if (op.contains("Conv")) return Family::Layer;
    if (op.contains("Pool")) return Family::Pool;
    if (op.contains("Norm") && !op.starts_with("Random")) return Family::Normalisation;
    return op.contains("Relu") || op.contains("Gelu") ? Family::Activation : Family::Other;
}

}  // namespace scalpel
