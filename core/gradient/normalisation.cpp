#include "core/gradient/backward.h"

// Sums over axes, and what is built on them.

namespace scalpel {
namespace {

Term mean(Backward& b, const Term& term, const Integers& axes) {
    return b.op("ReduceMean", {term, b.list(axes)});
}

void spread(Backward& b, const Integers& axes, bool isMean) {
    Integers kept = b.dims(0);
    for (const int64_t axis : axes) kept[axis < 0 ? axis + kept.size() : axis] = 1;
    const double share =
        isMean ? static_cast<double>(product(kept)) / static_cast<double>(product(b.dims(0))) : 1;
    b.give(0, b.reshape(b.gradient(), kept) * b.filled(share, b.dims(0)));
}

void reduce(Backward& b) {
    const Integers axes = b.integers(1, "axes");
    const bool takesAll = axes.empty() && b.node().integer("noop_with_empty_axes", 0) == 0;
    spread(b, takesAll ? axesBetween(0, std::ssize(b.dims(0))) : axes, b.node().is("ReduceMean"));
}

// Before opset 13, all axes from the given one on count as one.
Integers softmaxAxes(const Backward& b) {
    return b.opset() < 13 ? axesBetween(b.axis(1), std::ssize(b.dims(0))) : Integers{b.axis(-1)};
}

void softmax(Backward& b) {
    b.give(0, b.output() * (b.gradient() - b.sum(b.gradient() * b.output(), softmaxAxes(b))));
}

void logSoftmax(Backward& b) {
    b.give(0, b.gradient() - b.op("Exp", {b.output()}) * b.sum(b.gradient(), softmaxAxes(b)));
}

Term deviation(Backward& b, const Term& variance) {
    return b.op("Sqrt", {variance + b.number(b.node().real("epsilon", 1e-5F))});
}

// Gives the first input its gradient, and returns its normalised values.
Term standardise(Backward& b, const Integers& axes, const Term& scale, bool isCentred) {
    const Term centred = isCentred ? b.input(0) - mean(b, b.input(0), axes) : b.input(0);
    const Term spread = deviation(b, mean(b, centred * centred, axes));
    const Term normal = centred / spread;
    const Term inner = b.gradient() * scale;
    const Term along = inner - normal * mean(b, inner * normal, axes);
    b.give(0, (isCentred ? along - mean(b, inner, axes) : along) / spread);
    return normal;
}

void layerNormalisation(Backward& b) {
    b.requireNoOtherGradients();
    const Term normal = standardise(b, axesBetween(b.axis(-1), std::ssize(b.dims(0))), b.input(1),
                                    b.node().is("LayerNormalization"));
    b.giveBroadcast(1, b.gradient() * normal, b.outputDims());
    b.giveBroadcast(2, b.gradient(), b.outputDims());
}

Term perChannel(Backward& b, size_t slot) {
    Integers dims(b.dims(0).size() - 1, 1);
    dims[0] = -1;
    return b.reshape(b.input(slot), dims);
}

void givePerChannel(Backward& b, size_t slot, const Term& gradient) {
    Integers axes = axesBetween(2, std::ssize(b.dims(0)));
    axes.push_back(0);
    if (b.wants(slot)) b.give(slot, b.reshape(b.sum(gradient, axes), b.dims(slot)));
}

void instanceNormalisation(Backward& b) {
    givePerChannel(
        b, 1, b.gradient() * standardise(b, axesBetween(2, std::ssize(b.dims(0))), perChannel(b, 1), true));
    givePerChannel(b, 2, b.gradient());
}

void batchNormalisation(Backward& b) {
    if (b.node().outputs.size() > 1 || b.node().integer("training_mode", 0) != 0)
        b.refuse("in training mode");
    if (b.dims(0).size() < 2 || b.dims(1).size() != 1) b.refuse("with these shapes");
    const Term spread = deviation(b, perChannel(b, 4));
    const Term normal = (b.input(0) - perChannel(b, 3)) / spread;
    const Term inward = b.gradient() * perChannel(b, 1) / spread;
    b.give(0, inward);
    givePerChannel(b, 1, b.gradient() * normal);
    givePerChannel(b, 2, b.gradient());
    givePerChannel(b, 3, b.op("Neg", {inward}));
    givePerChannel(b, 4, inward * normal / (b.number(-2) * spread));
}

}  // namespace

GradientRules normalisationRules() {
    return {
        {"BatchNormalization", batchNormalisation},
        {"GlobalAveragePool", [](Backward& b) { spread(b, axesBetween(2, std::ssize(b.dims(0))), true); }},
        {"InstanceNormalization", instanceNormalisation},
        {"LayerNormalization", layerNormalisation},
        {"LogSoftmax", logSoftmax},
        {"RMSNormalization", layerNormalisation},
        {"ReduceMean", reduce},
        {"ReduceSum", reduce},
        {"Softmax", softmax}};
}

}  // namespace scalpel
