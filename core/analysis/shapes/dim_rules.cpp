#include "core/analysis/shapes/dim_rules.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/analysis/shapes/einsum.h"
#include "core/analysis/shapes/slicing.h"
#include "core/analysis/shapes/windows.h"
#include "core/model/tensor_values.h"

// Indexing with at() is deliberate: on an invalid node it throws, and the caller falls back to "unknown".

namespace scalpel {
namespace {

using Dims = std::optional<MaybeExprs>;

MaybeExprs known(const Exprs& dims) {
    return {dims.begin(), dims.end()};
}

Expr product(std::span<const Expr> factors) {
    return std::ranges::fold_left(factors, Expr(1), std::multiplies());
}

size_t axisOf(int64_t axis, size_t rank) {
    return normaliseAxis(axis, rank).value_or(rank);
}

// The axes that an operand names, or all of them.
std::optional<std::vector<size_t>> axesOf(const Operands& in, size_t slot, size_t rank) {
    const auto given = in.integers(slot, "axes");
    if (!given) return std::nullopt;
    std::vector<size_t> axes(given->empty() ? rank : 0);
    std::ranges::iota(axes, 0);
    for (const int64_t axis : *given) axes.push_back(axisOf(axis, rank));
    return axes;
}

Expr broadcastPair(const Expr& a, const Expr& b) {
    if (a == b || b == 1) return a;
    if (a == 1) return b;
    if (a.number() || b.number()) return a.number() ? a : b;
    // They are equal unless one of them is 1. So one that cannot be 1 is the result.
    if (isAtLeast(a, 2) != isAtLeast(b, 2)) return isAtLeast(a, 2) ? a : b;
    if (isAtLeast(a, 2))
        return a.hasUnknowns() || (!b.hasUnknowns() && b.text().size() < a.text().size()) ? b : a;
    return maximum(a, b);
}

Exprs broadcast(Exprs a, Exprs b) {
    if (a.size() < b.size()) std::swap(a, b);
    for (size_t i = 1; i <= b.size(); ++i) a[a.size() - i] = broadcastPair(a[a.size() - i], b[b.size() - i]);
    return a;
}

Dims elementwise(const Operands& in) {
    Exprs dims;
    for (size_t slot = 0; slot < in.facts.size(); ++slot) {
        if (!in.dims(slot)) return std::nullopt;
        dims = broadcast(dims, *in.dims(slot));
    }
    return known(dims);
}

Dims matMul(const Exprs& a, const Exprs& b) {
    if (a.size() < 2 || b.size() < 2) return std::nullopt;
    Exprs dims = broadcast({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
    dims.insert(dims.end(), {a[a.size() - 2], b.back()});
    return known(dims);
}

Dims concat(const Operands& in, const Exprs& first) {
    const size_t axis = axisOf(in.node.integer("axis", 1), first.size());
    Exprs dims = first;
    const auto clarity = [](const Expr& dim) { return dim.number() ? 2 : dim.hasUnknowns() ? 0 : 1; };
    for (size_t slot = 1; slot < in.facts.size(); ++slot) {
        if (!in.dims(slot)) return std::nullopt;
        const Exprs& part = *in.dims(slot);
        for (size_t i = 0; i < dims.size(); ++i) {
            if (i != axis && clarity(part.at(i)) > clarity(dims[i])) dims[i] = part[i];
        }
        dims.at(axis) = dims.at(axis) + part.at(axis);
    }
    return known(dims);
}

// Cancels equal dimensions first, which keeps the polynomials small.
Expr remainingDim(Exprs source, const Exprs& others) {
    Expr divisor = 1;
    for (const Expr& dim : others) {
        const auto same = std::ranges::find(source, dim);
        if (same == source.end()) {
            divisor = divisor * dim;
        } else {
            source.erase(same);
        }
    }
    return floorDivide(product(source), divisor);
}

// A target that turns out to be 0 copies the source's dimension. If it was computed from the source's own
// dimensions, the source is then empty, and a result with elements would not fit.
bool mayCopy(const Expr& entry, const Exprs& source) {
    const auto isRelated = [&](const Expr& dim) {
        return !dim.number() && (dim.text().contains(entry.text()) || entry.text().contains(dim.text()));
    };
    return !isAtLeast(entry, 1) && std::ranges::none_of(source, isRelated);
}

Dims reshape(const Operands& in, const Exprs& target) {
    const Exprs* source = in.dims(0);
    const bool zeroCopies = in.node.integer("allowzero", 0) == 0;
    MaybeExprs dims;
    Exprs found;
    for (const Expr& entry : target) {
        std::optional<Expr>& dim = dims.emplace_back();
        if (entry == 0 && zeroCopies) {
            if (source) dim = source->at(dims.size() - 1);
        } else if (isAtLeast(entry, 0) && !(zeroCopies && source && mayCopy(entry, *source))) {
            dim = entry;
        }
        if (dim) found.push_back(*dim);
    }
    // Whether the one open entry is -1, 0 or a size, the element count decides it.
    if (source && found.size() + 1 == dims.size() && !std::ranges::contains(found, Expr(0))) {
        *std::ranges::find(dims, std::optional<Expr>()) = remainingDim(*source, found);
    }
    return dims;
}

Dims flatten(const Operands& in, const Exprs& dims) {
    const int64_t axis = in.node.integer("axis", 1);
    const int64_t cut = axis < 0 ? axis + std::ssize(dims) : axis;
    if (cut < 0 || cut > std::ssize(dims)) return std::nullopt;
    return MaybeExprs{product(std::span(dims).first(cut)), product(std::span(dims).subspan(cut))};
}

Dims slice(const Operands& in, const Exprs& source) {
    if (const auto slices = resolveSlice(in)) {
        MaybeExprs dims;
        for (const AxisSlice& axis : *slices) dims.emplace_back(axis.length.value_or(kUncertainDim));
        return dims;
    }
    return MaybeExprs(source.size());
}

Dims split(const Operands& in, const Exprs& source, size_t output) {
    MaybeExprs dims = known(source);
    const size_t axis = axisOf(in.node.integer("axis", 0), source.size());
    const auto sizes = in.list(1, "split");
    const auto parts = std::ssize(in.node.outputs);
    if (!sizes || !sizes->empty()) {
        dims.at(axis) = sizes.transform([&](const Exprs& given) { return given.at(output); });
    } else if (!in.node.attribute("num_outputs")) {
        dims.at(axis) = floorDivide(source.at(axis), parts);
    } else {
        const Expr full = ceilDivide(source.at(axis), parts);
        dims.at(axis) = output + 1 < in.node.outputs.size() ? full : source[axis] - full * (parts - 1);
    }
    return dims;
}

Dims pad(const Operands& in, const Exprs& source) {
    const auto pads = in.list(1, "pads");
    const auto axes = axesOf(in, 3, source.size());
    if (!pads || !axes) return MaybeExprs(source.size());
    MaybeExprs dims = known(source);
    for (size_t i = 0; i < axes->size(); ++i) {
        dims.at((*axes)[i]) = source.at((*axes)[i]) + pads->at(i) + pads->at(i + axes->size());
    }
    return dims;
}

Dims tile(const Exprs& source, const Exprs& repeats) {
    MaybeExprs dims;
    for (size_t i = 0; i < source.size(); ++i) dims.emplace_back(source[i] * repeats.at(i));
    return dims;
}

Dims range(const Operands& in) {
    if (!in.values(0) || !in.values(1) || !in.values(2)) return std::nullopt;
    const Expr distance = in.values(1)->at(0) - in.values(0)->at(0);
    const Expr& step = in.values(2)->at(0);
    if (isAtLeast(step, 1)) return MaybeExprs{ceilDivide(maximum(distance, 0), step)};
    if (isAtLeast(-1, step)) return MaybeExprs{ceilDivide(maximum(0 - distance, 0), 0 - step)};
    return std::nullopt;
}

// The runtime multiplies in float32. So a formula holds only for a scale with few binary digits.
std::optional<Expr> scaled(const Expr& dim, Number scale) {
    constexpr int64_t kFinest = 64;
    if (!(scale > 0 && scale < 1e6)) return std::nullopt;
    if (const auto size = dim.number(); size && *size <= INT32_MAX)
        return static_cast<int64_t>(static_cast<float>(*size) * static_cast<float>(scale));
    const Number numerator = scale * kFinest;
    if (numerator != std::floor(numerator)) return std::nullopt;
    return floorDivide(dim * static_cast<int64_t>(numerator), kFinest);
}

Dims resize(const Operands& in, const Exprs& source) {
    const auto axes = axesOf(in, SIZE_MAX, source.size()).value_or(std::vector<size_t>());
    const size_t scalesSlot = in.node.op == "Upsample" || in.opset < 11 ? 1 : 2;
    const Tensor* stored = in.has(scalesSlot) ? in.facts[scalesSlot]->constant.get() : nullptr;
    auto scales = stored ? readNumbers(*stored, kMostFollowedElements) : std::nullopt;
    if (const Attribute* given = in.node.attribute("scales")) scales.emplace(std::from_range, given->reals);
    const bool bySizes = in.values(3) && !in.values(3)->empty();
    const bool isPlain = bySizes ? in.node.text("keep_aspect_ratio_policy", "stretch") == "stretch"
                                 : in.node.text("coordinate_transformation_mode", "") != "tf_crop_and_resize";
    MaybeExprs dims = known(source);
    for (size_t i = 0; i < axes.size(); ++i) {
        std::optional<Expr>& dim = dims.at(axes[i]);
        dim.reset();
        if (isPlain && bySizes) dim = in.values(3)->at(i);
        if (isPlain && !bySizes && scales && !scales->empty()) dim = scaled(source[axes[i]], scales->at(i));
        // By ONNX's text the region of interest counts too, but not by its inference.
        if (!isPlain && !bySizes) dim = kUncertainDim;
    }
    return dims;
}

Dims blocks(const Operands& in, const Exprs& source) {
    const Expr block = in.node.integer("blocksize", 1);
    if (in.node.op == "DepthToSpace") {
        return MaybeExprs{source.at(0), floorDivide(source.at(1), block * block), source.at(2) * block,
                          source.at(3) * block};
    }
    return MaybeExprs{source.at(0), source.at(1) * block * block, floorDivide(source.at(2), block),
                      floorDivide(source.at(3), block)};
}

Dims topK(const Operands& in, const Exprs& source) {
    if (!in.values(1)) return std::nullopt;
    MaybeExprs dims = known(source);
    dims.at(axisOf(in.node.integer("axis", -1), source.size())) = in.values(1)->at(0);
    return dims;
}

// PyTorch writes repeat_interleave as a split into ones, of which there may be any number.
Dims splitToSequence(const Operands& in, const Exprs& source) {
    if (!in.has(1) || !in.facts[1]->fill || !in.dims(1) || in.dims(1)->size() != 1) return std::nullopt;
    MaybeExprs dims = known(source);
    dims.at(axisOf(in.node.integer("axis", 0), source.size())) = in.facts[1]->fill;
    return dims;
}

// The first member gives a sequence its shape. An unknown would claim that later members have the same size.
Dims firstMember(const Exprs& member) {
    MaybeExprs dims;
    for (const Expr& dim : member) dims.push_back(dim.hasUnknowns() ? std::nullopt : std::optional(dim));
    return dims;
}

// ONNX gives up unless the frame step and length are stored constants and the signal's length is a number.
Dims stft(const Operands& in, const Exprs& signal) {
    const Exprs* length = in.has(3) ? in.values(3) : in.dims(2);
    MaybeExprs dims = {signal.at(0), std::nullopt, std::nullopt, 2};
    if (!length) return dims;
    if (in.values(1)) dims[1] = floorDivide(signal.at(1) - length->at(0), in.values(1)->at(0)) + 1;
    dims[2] = in.node.integer("onesided", 1) != 0 ? floorDivide(length->at(0), 2) + 1 : length->at(0);
    return dims;
}

// With a length that is not a stored constant, ONNX leaves the signal's length in its place.
Dims dft(const Operands& in, const Exprs& signal) {
    if (!in.has(1) || in.facts[1]->constant) return std::nullopt;
    MaybeExprs dims(signal.size(), Expr(kUncertainDim));
    dims.at(dims.size() - 1).reset();
    return dims;
}

// ONNX takes the size of an index from the first operand that has it, though a size of 1 is broadcast.
Dims einsum(const Operands& in) {
    const std::optional<std::vector<Exprs>> sizes = einsumResultSizes(in);
    if (!sizes) return std::nullopt;
    MaybeExprs dims;
    for (const Exprs& ofOperands : *sizes) {
        const Expr dim = std::ranges::fold_left(ofOperands, Expr(1), broadcastPair);
        dims.emplace_back(ofOperands.front() == 1 && dim != 1 ? Expr(kUncertainDim) : dim);
    }
    return dims;
}

// The new cache and the scores cover the past keys and the new ones. ONNX adds only the lengths that it
// knows.
Dims attentionWithPast(const Operands& in, size_t output) {
    constexpr size_t kKeys = 1;
    constexpr size_t kPastKeys = 4;
    constexpr size_t kScores = 3;
    const auto hasFixedLength = [&](size_t slot) {
        return in.dims(slot) && in.dims(slot)->at(in.dims(slot)->size() - 2).number();
    };
    if (!in.has(kPastKeys) || (hasFixedLength(kKeys) && hasFixedLength(kPastKeys))) return std::nullopt;
    MaybeExprs dims(4);
    dims[output == kScores ? 3 : 2] = kUncertainDim;
    return dims;
}

// Without axes, the rank depends on which dimensions are 1.
Dims squeeze(const Operands& in, Exprs dims) {
    const auto axes = in.integers(1, "axes");
    const auto mayBeOne = [](const Expr& dim) { return !dim.number() && !isAtLeast(dim, 2); };
    if (!axes || !axes->empty() || std::ranges::any_of(dims, mayBeOne)) return std::nullopt;
    std::erase(dims, Expr(1));
    return known(dims);
}

}  // namespace

bool isBroadcasting(std::string_view op) {
    static const std::set<std::string_view> kOps = {
        "Add",        "And",         "BitShift", "BitwiseAnd", "BitwiseOr",
        "BitwiseXor", "Div",         "Equal",    "Greater",    "GreaterOrEqual",
        "Less",       "LessOrEqual", "Max",      "Mean",       "Min",
        "Mod",        "Mul",         "Or",       "Pow",        "Sub",
        "Sum",        "Where",       "Xor"};
    return kOps.contains(op);
}

bool hasDisputedRank(const Operands& in) {
    if (in.node.is("Einsum")) return !einsumResultSizes(in);
    if (!in.node.isStandard() || !in.dims(0)) return false;
    const auto mayBeOne = [](const Expr& dim) { return dim == 1 || (!dim.number() && !isAtLeast(dim, 2)); };
    // Below opset 11, ONNX overlooks the axes that are out of order.
    if (in.node.isOneOf({"Squeeze", "Unsqueeze"}) && in.opset < 11 &&
        !std::ranges::is_sorted(in.node.integers("axes")))
        return true;
    // ONNX takes an empty list for no axes, and ONNX Runtime for all.
    if (in.node.op == "Squeeze") {
        const bool hasEmptyList = in.has(1) ? in.dims(1) && *in.dims(1) == Exprs{0}
                                            : in.node.attribute("axes") && in.node.integers("axes").empty();
        return hasEmptyList && std::ranges::any_of(*in.dims(0), mayBeOne);
    }
    // ONNX ignores keepdims if the sizes are given. ONNX Runtime does not, if they are a scalar.
    if (in.node.op == "SplitToSequence")
        return in.has(1) && in.node.integer("keepdims", 1) == 0 && (!in.dims(1) || in.dims(1)->empty());
    // For an empty tensor, ONNX Runtime overlooks negative axes and noop_with_empty_axes.
    const bool reduces = in.node.op.starts_with("Reduce") || in.node.isOneOf({"ArgMax", "ArgMin"});
    return reduces && std::ranges::contains(*in.dims(0), Expr(0));
}

std::optional<MaybeExprs> inferDims(const Operands& in, size_t output) {
    if (!in.node.isStandard()) return std::nullopt;
    const std::string& op = in.node.op;
    // ONNX Runtime also broadcasts PRelu's input to its slope.
    if (isBroadcasting(op) || op == "PRelu") return in.opset >= 7 ? elementwise(in) : std::nullopt;
    if (op == "Range") return range(in);
    if (op == "Attention" && output > 0) return attentionWithPast(in, output);
    if (op == "ConstantOfShape" && in.values(0)) return known(*in.values(0));
    if (op == "Reshape" && in.values(1)) return reshape(in, *in.values(1));
    if (op == "SequenceInsert" && in.dims(1) && in.has(0) && in.facts[0]->isEmptySequence)
        return firstMember(*in.dims(1));
    if (!in.dims(0)) return std::nullopt;

    const Exprs& source = *in.dims(0);
    if (op == "SplitToSequence") return splitToSequence(in, source);
    if (op == "STFT") return stft(in, source);
    if (op == "DFT") return dft(in, source);
    if (op == "Einsum") return einsum(in);
    if (op == "Concat") return concat(in, source);
    if (op == "Slice") return slice(in, source);
    if (op == "Split") return split(in, source, output);
    if (op == "Flatten") return flatten(in, source);
    if (op == "Squeeze") return squeeze(in, source);
    if (op == "Pad") return pad(in, source);
    if (op == "TopK") return topK(in, source);
    if (op == "Resize" || op == "Upsample") return resize(in, source);
    if (op == "DepthToSpace" || op == "SpaceToDepth") return blocks(in, source);
    if (op == "Expand" && in.values(1)) return known(broadcast(source, *in.values(1)));
    if (op == "Tile" && in.values(1)) return tile(source, *in.values(1));
    if ((op == "MatMul" || op == "MatMulInteger") && in.dims(1)) return matMul(source, *in.dims(1));
    if (op == "NonZero") return MaybeExprs{source.empty() ? kUncertainDim : std::ssize(source), std::nullopt};
    return slidesWindow(op) ? windowedDims(in, source) : std::nullopt;
}

}  // namespace scalpel
