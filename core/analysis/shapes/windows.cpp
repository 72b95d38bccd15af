#include "core/analysis/shapes/windows.h"

namespace scalpel {
namespace {

// What a node does along one spatial axis.
struct Window {
    Expr size;    // Of the input.
    Expr extent;  // Of the kernel, with its dilation.
    int64_t stride = 1;
    bool isDilatedPool = false;
    Expr padBefore;
    Expr padAfter;
    bool padsToSame = false;
};

Expr slidLength(const Window& window, bool roundsUp) {
    // ONNX Runtime pads a pool as if it were not dilated.
    if (window.padsToSame)
        return window.isDilatedPool ? kUncertainDim : ceilDivide(window.size, window.stride);
    const Expr room = window.size + window.padBefore + window.padAfter - window.extent;
    // Where the window does not fit once, ONNX's text rounds down, and the libraries towards zero.
    if (room.number().value_or(0) < 0) return kUncertainDim;
    if (!roundsUp) return floorDivide(room, window.stride) + 1;
    // A last window that would start in the padding is dropped.
    return minimum(ceilDivide(room, window.stride) + 1,
                   ceilDivide(window.size + window.padBefore, window.stride));
}

Expr transposedLength(const Window& window, int64_t outputPadding) {
    const Expr unpadded = (window.size - 1) * window.stride + window.extent + outputPadding;
    if (!window.padsToSame) return unpadded - window.padBefore - window.padAfter;
    // ONNX's text asks for this length, but ONNX Runtime only crops to reach it.
    const Expr same = window.size * window.stride;
    return isAtLeast(unpadded, same) ? same : kUncertainDim;
}

}  // namespace

bool slidesWindow(std::string_view op) {
    return op == "Conv" || op == "ConvInteger" || op == "QLinearConv" || op == "ConvTranspose" ||
           op == "MaxPool" || op == "AveragePool" || op == "LpPool";
}

std::optional<MaybeExprs> windowedDims(const Operands& in, const Exprs& source) {
    const Node& node = in.node;
    if (source.size() < 3 || node.attribute("output_shape")) return std::nullopt;
    const size_t spatial = source.size() - 2;
    const Exprs* weights = in.dims(node.op == "QLinearConv" ? 3 : 1);
    if (!weights && node.integers("kernel_shape").size() != spatial) return std::nullopt;
    const auto entry = [&](std::string_view name, size_t i, int64_t fallback) {
        return i < node.integers(name).size() ? node.integers(name)[i] : fallback;
    };
    MaybeExprs dims(source.size());
    for (size_t i = 0; i < spatial; ++i) {
        const Expr kernel = weights ? weights->at(i + 2) : entry("kernel_shape", i, 1);
        const Window window{.size = source[i + 2],
                            .extent = (kernel - 1) * entry("dilations", i, 1) + 1,
                            .stride = entry("strides", i, 1),
                            .isDilatedPool = node.op.ends_with("Pool") && entry("dilations", i, 1) != 1,
                            .padBefore = entry("pads", i, 0),
                            .padAfter = entry("pads", i + spatial, 0),
                            .padsToSame = node.text("auto_pad", "NOTSET").starts_with("SAME")};
        dims[i + 2] = node.op == "ConvTranspose" ? transposedLength(window, entry("output_padding", i, 0))
                                                 : slidLength(window, node.integer("ceil_mode", 0) != 0);
    }
    return dims;
}

}  // namespace scalpel
