#include "core/edit/fuse/moments.h"

#include <algorithm>

namespace scalpel {
namespace {

std::optional<Integers> reducedAxes(const Fuser& f, const IndexedNode& entry) {
    const std::optional<int64_t> rank = f.math.rank(entry.input(0));
    Integers axes = f.at.integers(entry, 1, "axes").value_or(Integers());
    // tf2onnx writes this for a mean over all axes but two.
    for (int64_t axis = 2; entry.node->is("GlobalAveragePool") && axis < rank.value_or(0); ++axis)
        axes.push_back(axis);
    for (int64_t& axis : axes) axis -= axis >= 0 ? rank.value_or(0) : 0;
    std::ranges::sort(axes);
    const bool isValid = !axes.empty() && axes.back() < 0 && std::ranges::adjacent_find(axes) == axes.end() &&
                         (!rank || axes.front() >= -*rank);
    return isValid ? std::optional(axes) : std::nullopt;
}

// Whether they keep their axes or not.
std::vector<Mean> reductionsAmong(const Fuser& f, std::span<const ValueRef> values) {
    std::vector<Mean> means;
    for (const ValueRef value : values) {
        const IndexedNode* entry = f.at.producer(value, {"ReduceMean", "ReduceSum", "GlobalAveragePool"});
        const std::optional<Integers> axes = entry ? reducedAxes(f, *entry) : std::nullopt;
        if (!axes) continue;
        Number count = 1;
        const Exprs* dims = f.at.dims(entry->input(0));
        for (const int64_t axis : entry->node->is("ReduceSum") ? *axes : Integers())
            count *= dims ? (*dims)[dims->size() + axis].number().value_or(0) : 0;
        if (count > 0) means.push_back({entry, f.math.origin(entry->input(0)), value, *axes, 1 / count});
    }
    return means;
}

bool keepsAxes(const Mean& mean) {
    return mean.entry->node->integer("keepdims", 1) != 0;
}

// JAX drops the reduced axes, and puts them back after some arithmetic.
ValueRef beforeReshaping(const Fuser& f, ValueRef value) {
    while (const IndexedNode* view = f.at.producer(value, {"Reshape", "Unsqueeze", "Expand"}))
        value = view->input(0);
    return value;
}

bool hasOnesOnReducedAxes(const Fuser& f, ValueRef value, const Mean& mean) {
    if (!f.at.dims(mean.entry->input(0))) return false;
    Exprs dims = *f.at.dims(mean.entry->input(0));
    for (const int64_t axis : mean.axes) dims[dims.size() + axis] = 1;
    return f.at.fact(value).dims == dims;
}

// The mean whose deviations are squared and averaged.
std::optional<Mean> centreOf(Fuser& f, const Mean& ofSquares) {
    for (const Mean& mean : meansAmong(f, f.math.feeders(ofSquares.input))) {
        const Polynomial centred = Polynomial::of(mean.input) - mean.value();
        const Polynomial squares = f.math.read(ofSquares.input, {mean.input, mean.result});
        if (mean.axes == ofSquares.axes && f.math.isNear(squares, centred * centred)) return mean;
    }
    return std::nullopt;
}

// Only rounding makes a variance negative.
ValueRef beforeClampingAtZero(const Fuser& f, ValueRef value) {
    const IndexedNode* clamp = f.at.producer(value, {"Max", "Relu"});
    if (!clamp || clamp->inputs.size() > 2) return value;
    if (clamp->node->is("Relu") || f.math.scalar(clamp->input(1)) == 0) return clamp->input(0);
    return f.math.scalar(clamp->input(0)) == 0 && clamp->input(1) != kNone ? clamp->input(1) : value;
}

// Flax's variance: the mean square less the squared mean.
std::optional<Dispersion> asDifferenceOfMoments(Fuser& f, ValueRef variance) {
    const ValueRef reduced = beforeReshaping(f, variance);
    const ValueRef difference = beforeClampingAtZero(f, reduced);
    const std::vector<Mean> means = reductionsAmong(f, f.math.feeders(difference));
    for (const Mean& first : means) {
        for (const Mean& second : means) {
            const Polynomial x = Polynomial::of(first.input);
            const bool broadcasts =
                reduced == variance ? keepsAxes(first) : hasOnesOnReducedAxes(f, variance, first);
            if (first.axes == second.axes && keepsAxes(first) == keepsAxes(second) && broadcasts &&
                f.math.isNear(f.math.read(second.input, {first.input}), x * x) &&
                f.math.isNear(f.math.read(difference, {first.result, second.result}),
                              second.value() - first.value() * first.value()))
                return Dispersion{second, first};
        }
    }
    return std::nullopt;
}

// Nothing unless `shifted` is that share of the tensor, plus a number that is not negative.
std::optional<float> epsilonAfter(Fuser& f, ValueRef shifted, ValueRef tensor, Number share) {
    const Polynomial sum = f.math.read(shifted, {tensor});
    const Number epsilon = sum.termsWithout(tensor).asConstant().value_or(-1);
    const bool fits = epsilon >= 0 && f.math.isNear(sum, Polynomial::of(tensor) * share + epsilon);
    return fits ? std::optional(static_cast<float>(epsilon)) : std::nullopt;
}

}  // namespace

std::vector<Mean> meansAmong(Fuser& f, std::span<const ValueRef> values) {
    std::vector<Mean> means = reductionsAmong(f, values);
    std::erase_if(means, [](const Mean& mean) { return !keepsAxes(mean); });
    for (const ValueRef value : values) {
        const ValueRef reduced = beforeReshaping(f, value);
        if (reduced == value) continue;
        for (Mean& mean : reductionsAmong(f, f.math.feeders(reduced))) {
            const auto scaled = f.math.read(reduced, {mean.result}).asMultiple();
            if (!scaled || scaled->tensor != mean.result || !hasOnesOnReducedAxes(f, value, mean)) continue;
            mean.result = value;
            mean.factor /= scaled->factor;
            means.push_back(mean);
        }
    }
    return means;
}

std::vector<Dispersion> findDispersions(Fuser& f) {
    std::vector<Dispersion> dispersions;
    for (const IndexedNode* root : f.feedingNodes({"Sqrt", "Pow"})) {
        const ValueRef shifted = f.math.origin(root->input(0));
        const std::vector<ValueRef> feeders = f.math.feeders(shifted);
        for (const Mean& mean : meansAmong(f, feeders)) {
            if (const auto epsilon = epsilonAfter(f, shifted, mean.result, mean.factor))
                dispersions.push_back({mean, centreOf(f, mean), shifted, *epsilon});
        }
        for (const ValueRef variance : feeders) {
            if (!f.at.producer(beforeReshaping(f, variance), {"Sub", "Max", "Relu"})) continue;
            const std::optional<Dispersion> moments = asDifferenceOfMoments(f, variance);
            const auto epsilon = moments ? epsilonAfter(f, shifted, variance, 1) : std::nullopt;
            if (!moments || !epsilon) continue;
            dispersions.push_back({moments->mean, moments->centre, shifted, *epsilon});
            // Keras takes these moments of the centred tensor, which has the same variance.
            if (const std::optional<Mean> centre = centreOf(f, moments->mean))
                dispersions.push_back({moments->mean, centre, shifted, *epsilon});
        }
    }
    return dispersions;
}

}  // namespace scalpel
