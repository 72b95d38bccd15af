// LayerNormalization is (x - mean) / sqrt(variance + epsilon) × scale + bias. RMSNormalization has no mean
// and no bias.

#include <algorithm>

#include "core/edit/fuse/moments.h"

namespace scalpel {
namespace {

// Runtimes want a scale or a bias of just the normalised axes.
bool coversLastAxes(const Fuser& f, const Polynomial& operand, ValueRef x, int64_t count) {
    const auto tensor = operand.asMultiple();
    if (!tensor) return true;
    const Exprs own = f.likelyDims(tensor->tensor);
    const Exprs whole = f.likelyDims(x);
    if (std::ssize(own) < count || std::ssize(own) > f.math.rank(x).value_or(count)) return false;
    for (int64_t back = 1; back <= std::ssize(own); ++back) {
        const Expr& size = own[own.size() - back];
        const auto wanted = whole.empty() ? std::nullopt : whole[whole.size() - back].number();
        const bool fits = back > count ? size == 1 : !wanted || !size.number() || size == *wanted;
        if (!fits) return false;
    }
    return true;
}

// Arithmetic spreads a size of 1 over a longer operand, and the operator refuses to.
bool hasOpenWidth(const Fuser& f, const Polynomial& operand, ValueRef x, int64_t count) {
    const auto isCallersChoice = [](const Expr& dim) {
        return !dim.number() && !dim.hasUnknowns() && !isAtLeast(dim, 2);
    };
    const auto tensor = operand.asMultiple();
    const Exprs own = tensor ? f.likelyDims(tensor->tensor) : Exprs();
    const Exprs likely = f.likelyDims(x);
    if (std::ranges::all_of(likely | std::views::reverse | std::views::take(count),
                            [](const Expr& dim) { return dim.number().has_value(); }))
        return false;
    const Exprs whole = f.namedDims(x);
    for (size_t back = 1; back <= std::min({own.size(), whole.size(), static_cast<size_t>(count)}); ++back) {
        if (own[own.size() - back].number() > 1 && isCallersChoice(whole[whole.size() - back])) return true;
    }
    return false;
}

std::string asOperand(Fuser& f, const Polynomial& operand, ValueRef x, int64_t count) {
    constexpr uint64_t kMostFilled = 1 << 24;
    if (const auto tensor = operand.asMultiple()) return f.at.name(tensor->tensor);
    const Exprs* dims = f.at.dims(x);
    const auto sizes = dims ? toIntegers(Exprs(dims->end() - count, dims->end())) : std::nullopt;
    const bool isFillable = sizes && elementCount(*sizes).value_or(UINT64_MAX) <= kMostFilled;
    std::string filled = f.filled(isFillable ? *sizes : Integers{1}, operand.asConstant().value_or(0));
    if (isFillable) return filled;
    // ONNX Runtime merges the operator with an Add before it, into one that does not spread a single number.
    return f.op("Expand", {filled, f.op("Shape", {f.at.name(x)}, {intAttribute("start", -count)})});
}

// If others read the normalised tensor too, a fusion that goes beyond it would normalise twice.
bool sharesNormalised(Fuser& f, ValueRef x, ValueRef shifted) {
    const std::vector<ValueRef>& feeders = f.math.rootFeeders();
    const auto isOutside = [&](const Use& use) {
        const IndexedNode& reader = f.at.index().node(use.reader);
        return reader.output(0) == kNone || !std::ranges::contains(feeders, f.math.origin(reader.output(0)));
    };
    return std::ranges::any_of(feeders, [&](ValueRef inner) {
        const Value& value = f.at.index().value(inner);
        if (inner == f.math.root() || (!value.isOutput && std::ranges::none_of(value.uses, isOutside)))
            return false;
        const Polynomial formula = f.math.read(inner, {x, shifted});
        return formula.termsWith(x).mentions(shifted) && f.math.element(inner) == f.math.element(x);
    });
}

bool fuseNormalisation(Fuser& f, const std::string& op, const Dispersion& dispersion, ValueRef x,
                       const Affine& affine) {
    const int64_t count = std::ssize(dispersion.mean.axes);
    if (!f.math.resemblesRoot(x, count)) return false;
    if (!dispersion.mean.isOverLastAxes())
        return f.leave(*dispersion.mean.entry, formatted("{} works on the last axes only", op));
    if (f.math.element(x) == ElementType::Double)
        return f.leave(*dispersion.mean.entry, formatted("{} would compute in FP32, and not in float64", op));
    if (!coversLastAxes(f, affine.scale, x, count) || !coversLastAxes(f, affine.bias, x, count) ||
        sharesNormalised(f, x, dispersion.shifted))
        return false;
    if (hasOpenWidth(f, affine.scale, x, count) || hasOpenWidth(f, affine.bias, x, count))
        return f.leave(*dispersion.mean.entry,
                       "the normalised size is open, and may differ from that of its scale; pin it first");
    StringList inputs = {f.at.name(x), asOperand(f, affine.scale, x, count)};
    if (affine.bias.termCount() > 0) inputs.push_back(asOperand(f, affine.bias, x, count));
    return f.replaceBy(op, inputs,
                       {intAttribute("axis", -count), realAttribute("epsilon", dispersion.epsilon)});
}

}  // namespace

bool fuseLayerNormalization(Fuser& f) {
    for (const Dispersion& dispersion : findDispersions(f)) {
        const std::optional<Mean>& centre = dispersion.centre;
        if (!centre) continue;
        // The variance may have a mean of its own.
        for (const Mean& mean : meansAmong(f, f.math.rootFeeders())) {
            const ValueRef x = mean.input;
            if (x != centre->input || mean.axes != centre->axes) continue;
            const Polynomial normal = (Polynomial::of(x) - mean.value()) * dispersion.inverseRoot();
            const Polynomial root = f.math.read(f.math.root(), {x, mean.result, dispersion.shifted});
            if (const auto affine = affineOf(f, root, normal, dispersion.shifted, x))
                return fuseNormalisation(f, "LayerNormalization", dispersion, x, *affine);
        }
    }
    return false;
}

bool fuseRmsNormalization(Fuser& f) {
    for (const Dispersion& dispersion : findDispersions(f)) {
        if (dispersion.centre) continue;
        for (const ValueRef x : f.math.feeders(dispersion.mean.input)) {
            const Polynomial tensor = Polynomial::of(x);
            if (!f.math.isNear(f.math.read(dispersion.mean.input, {x}), tensor * tensor)) continue;
            const Polynomial root = f.math.read(f.math.root(), {x, dispersion.shifted});
            const auto affine = affineOf(f, root, tensor * dispersion.inverseRoot(), dispersion.shifted, x);
            if (affine && affine->bias.termCount() == 0)
                return fuseNormalisation(f, "RMSNormalization", dispersion, x, *affine);
        }
    }
    return false;
}

}  // namespace scalpel
