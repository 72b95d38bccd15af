// The normalisations of ONNX and of ONNX Runtime.

#include "core/edit/decompose/decompositions.h"
#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

constexpr float kUsualEpsilon = 1e-5F;
constexpr float kMicrosoftEpsilon = 1e-12F;

std::string inStashType(Writer& w, const std::string& x) {
    const auto stash = static_cast<ElementType>(w.site.integer("stash_type", 1));
    if (!isFloat(stash)) fail("its stash_type is no floating-point type");
    return w.cast(x, stash);
}

// The squares of FP16 overflow, so these operators compute in FP32. ONNX Runtime keeps a double as it is.
std::string widened(Writer& w, const std::string& x) {
    return w.site.fact(x).element == ElementType::Double ? x : inStashType(w, x);
}

std::string meanFromAxis(Writer& w, const std::string& x) {
    const int64_t axis = w.site.integer("axis", -1);
    Integers axes;
    for (int64_t next = axis < 0 ? axis : axis - w.rank(x); next < 0; ++next) axes.push_back(next);
    if (axes.empty()) fail("its axis {} is out of range", axis);
    return w.op("ReduceMean", {x}, {intsAttribute("axes", axes)});
}

std::string rootMeanSquare(Writer& w, const std::string& x) {
    // ONNX Runtime fuses the form with Pow, and then forgets an epsilon of any type but float32.
    const bool isFloat32 = w.site.fact(x).element == ElementType::Float;
    const std::string squares = isFloat32 ? w.op("Pow", {x, w.number(2, x)}) : w.op("Mul", {x, x});
    const std::string mean = meanFromAxis(w, squares);
    return w.op("Sqrt", {w.op("Add", {mean, w.number(w.site.real("epsilon", kUsualEpsilon), x)})});
}

Names layerNormalization(Writer& w) {
    const std::string x = widened(w, w.site.input(0));
    const std::string mean = meanFromAxis(w, x);
    const std::string centred = w.op("Sub", {x, mean});
    const std::string deviation = rootMeanSquare(w, centred);
    const std::string normal = w.castLike(w.op("Div", {centred, deviation}), w.site.input(1));
    return {w.plus(w.op("Mul", {normal, w.site.input(1)}), w.site.input(2)), inStashType(w, mean),
            inStashType(w, w.op("Reciprocal", {deviation}))};
}

Names rmsNormalization(Writer& w) {
    const std::string x = widened(w, w.site.input(0));
    const std::string root = rootMeanSquare(w, x);
    const std::string normal = w.castLike(w.op("Div", {x, root}), w.site.input(1));
    return {w.op("Mul", {normal, w.site.input(1)}), inStashType(w, w.op("Reciprocal", {root}))};
}

// Each group is normalised as an instance, which compilers recognise.
Names groupNormalization(Writer& w) {
    constexpr int64_t kFirstByChannel = 21;
    Site& site = w.site;
    while (site.opset < kFirstByChannel) stepTo(site, site.opset + 1);
    const int64_t groups = w.requireCount("num_groups");
    const int64_t spatialRank = site.requireRank(0) - 2;
    const std::string x = site.input(0);
    const std::string grouped = inStashType(w, w.reshape(x, {0, groups, -1}));
    const ElementType stash = site.fact(grouped).element;
    const std::string normal =
        w.op("InstanceNormalization",
             {grouped, filled(site, stash, {groups}, 1, "ones"), filled(site, stash, {groups}, 0, "zeros")},
             {realAttribute("epsilon", site.real("epsilon", kUsualEpsilon))});
    const std::string whole = w.reshapeLike(w.castLike(normal, x), x);
    const std::string scaled = w.op("Mul", {whole, withTrailingOnes(site, 1, spatialRank)});
    return {w.op("Add", {scaled, withTrailingOnes(site, 2, spatialRank)})};
}

// ONNX's own function overflows, since it does not take the largest value out first.
Names reduceLogSumExp(Writer& w) {
    constexpr int64_t kFirstWithAxesInput = 18;
    Site& site = w.site;
    if (isInteger(w.element())) fail("it works on whole numbers");
    while (site.opset < kFirstWithAxesInput) stepTo(site, site.opset + 1);
    const auto reduced = [&](const std::string& op, const std::string& values, int64_t keepsAxes) {
        Node node{op, site.node.inputs, {site.freshName(op)}, site.node.attributes};
        node.inputs[0] = values;
        node.set(intAttribute("keepdims", keepsAxes));
        site.addNode(node, kFirstWithAxesInput);
        return node.outputs.front();
    };
    const std::string x = site.input(0);
    const auto finitePeak = [&](int64_t keepsAxes) {
        return w.op("Clip", {reduced("ReduceMax", x, keepsAxes), w.lowest(x), w.op("Neg", {w.lowest(x)})});
    };
    const int64_t keepsAxes = site.integer("keepdims", 1);
    const std::string sum = reduced("ReduceSum", w.op("Exp", {w.op("Sub", {x, finitePeak(1)})}), keepsAxes);
    return {w.op("Add", {w.op("Log", {sum}), finitePeak(keepsAxes)})};
}

Attribute microsoftEpsilon(const Writer& w) {
    return realAttribute("epsilon", w.site.real("epsilon", kMicrosoftEpsilon));
}

Names skipLayerNormalization(Writer& w) {
    const Site& site = w.site;
    const std::string sum = w.plus(w.op("Add", {site.input(0), site.input(1)}), site.input(4));
    const size_t count = site.isRead(1) || site.isRead(2) ? 3 : 1;
    Names results = w.opWithResults("LayerNormalization", {sum, site.input(2), site.input(3)},
                                    {microsoftEpsilon(w)}, count);
    results.resize(3);
    results.push_back(sum);
    return results;
}

Names skipSimplifiedLayerNormalization(Writer& w) {
    const Site& site = w.site;
    const std::string sum = w.plus(w.op("Add", {site.input(0), site.input(1)}), site.input(3));
    return {w.opWithResults("RMSNormalization", {sum, site.input(2)}, {microsoftEpsilon(w)}, 1).front(), "",
            "", sum};
}

// How many tokens of each sample count. Without a mask, ONNX Runtime gives zeros.
std::string maskLengths(Writer& w, const std::string& mask) {
    const std::string counted = mask.empty() ? w.times(w.site.input(0), 0) : mask;
    return w.op("ReduceSum", {counted, w.integers({1})}, {intAttribute("keepdims", 0)});
}

Names embedLayerNormalization(Writer& w) {
    enum Input : uint8_t {
        Ids,
        Segments,
        WordTable,
        PositionTable,
        SegmentTable,
        Gain,
        Bias,
        Mask,
        Positions
    };
    const Site& site = w.site;
    const std::string words = w.gather(site.input(WordTable), site.input(Ids));
    const std::string positions =
        site.has(Positions)
            ? w.gather(site.input(PositionTable), site.input(Positions))
            : w.op("Slice", {site.input(PositionTable), w.integers({0}), w.size(site.input(Ids), 1)});
    std::string sum = w.op("Add", {words, positions});
    if (site.has(SegmentTable)) sum = w.plus(sum, w.gather(site.input(SegmentTable), site.input(Segments)));
    const Names normal = w.opWithResults("LayerNormalization", {sum, site.input(Gain), site.input(Bias)},
                                         {microsoftEpsilon(w)}, 1);
    return {normal.front(), site.isRead(1) ? maskLengths(w, site.input(Mask)) : "", sum};
}

}  // namespace

std::vector<Decomposition> normalisationDecompositions() {
    return {
        {"GroupNormalization", groupNormalization},
        {"LayerNormalization", layerNormalization},
        {"RMSNormalization", rmsNormalization},
        {"ReduceLogSumExp", reduceLogSumExp},
        // ONNX Runtime's, though it stands in the standard domain.
        {"SimplifiedLayerNormalization", rmsNormalization},
        {"com.microsoft.EmbedLayerNormalization", embedLayerNormalization},
        {"com.microsoft.SkipLayerNormalization", skipLayerNormalization},
        {"com.microsoft.SkipSimplifiedLayerNormalization", skipSimplifiedLayerNormalization},
    };
}

}  // namespace scalpel::opset
