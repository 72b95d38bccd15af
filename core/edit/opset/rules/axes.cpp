// Opset 11 let axes count from the back.

#include <algorithm>

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

bool hasNegative(const Attribute* given) {
    return given && (given->integer.value_or(0) < 0 ||
                     std::ranges::any_of(given->integers, [](int64_t axis) { return axis < 0; }));
}

void warnOfNegativeAxis(Site& site) {
    site.warn(
        "A negative axis may remain in {}, since the rank or the axes are not known. Opsets below 11 do not "
        "define one, though ONNX Runtime takes it.");
}

// `added` is how many more dimensions than the first input the tensor has that the axes refer to.
void countFromFront(Site& site, const std::string& name, int64_t added = 0) {
    if (std::ranges::none_of(site.candidates(name), hasNegative)) return;
    if (!site.rank(0)) return warnOfNegativeAxis(site);
    const int64_t rank = *site.rank(0) + added;
    Attribute axes = *site.attribute(name);
    axes.name = name;
    if (axes.integer) axes.integer = positiveAxis(*axes.integer, rank);
    for (int64_t& axis : axes.integers) axis = positiveAxis(axis, rank);
    site.node.set(axes);
}

void lowerAxis(Site& site) {
    countFromFront(site, "axis");
}

void lowerAxes(Site& site) {
    countFromFront(site, "axes");
}

// For the operators whose default has always been -1.
bool isLastAxis(const Site& site) {
    return std::ranges::all_of(site.candidates("axis"),
                               [](const Attribute* given) { return !given || given->integer == -1; });
}

void lowerTopKAxis(Site& site) {
    if (!isLastAxis(site)) countFromFront(site, "axis");
}

void lowerOneHotAxis(Site& site) {
    if (!isLastAxis(site)) countFromFront(site, "axis", 1);
}

void lowerUnsqueezeAxes(Site& site) {
    if (std::ranges::none_of(site.candidates("axes"), hasNegative)) return;
    countFromFront(site, "axes", std::ssize(site.integers("axes")));
}

void lowerSliceAxes(Site& site) {
    constexpr size_t kAxes = 3;
    if (!site.has(kAxes)) return;
    auto axes = site.values(site.input(kAxes));
    if (axes && std::ranges::none_of(*axes, [](Number axis) { return axis < 0; })) return;
    if (!axes || !site.rank(0)) return warnOfNegativeAxis(site);
    for (Number& axis : *axes) axis = positiveAxis(static_cast<int64_t>(axis), *site.rank(0));
    site.setInput(kAxes, site.constant(makeTensor(site.element(kAxes), {std::ssize(*axes)}, *axes), "axes"));
}

// Each axis belongs to one of the last tensors.
void lowerScanAxesOf(Site& site, const std::string& name, const Names& tensors) {
    if (std::ranges::none_of(site.candidates(name), hasNegative)) return;
    Integers axes = site.integers(name);
    if (axes.size() > tensors.size()) fail("it has more {} than tensors", name);
    for (size_t i = 0; i < axes.size(); ++i) {
        if (axes[i] >= 0) continue;
        const Fact& tensor = site.fact(tensors[tensors.size() - axes.size() + i]);
        if (!tensor.dims) fail("below opset 11 its {} cannot be negative, and the rank is not known", name);
        axes[i] = positiveAxis(axes[i], std::ssize(*tensor.dims));
    }
    site.node.set(intsAttribute(name, axes));
}

void lowerScanAxes(Site& site) {
    lowerScanAxesOf(site, "scan_input_axes", site.node.inputs);
    lowerScanAxesOf(site, "scan_output_axes", site.node.outputs);
}

}  // namespace

std::vector<Step> axisSteps() {
    return {
        {{"ArgMax", "ArgMin", "Compress", "Concat", "Flatten", "Hardmax", "LogSoftmax", "Softmax", "Split"},
         11,
         nullptr,
         lowerAxis},
        {{"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin",
          "ReduceProd", "ReduceSum", "ReduceSumSquare", "Squeeze"},
         11,
         nullptr,
         lowerAxes},
        {{"OneHot"}, 11, nullptr, lowerOneHotAxis},
        {{"Scan"}, 11, nullptr, lowerScanAxes},
        {{"Slice"}, 11, nullptr, lowerSliceAxes},
        {{"TopK"}, 11, nullptr, lowerTopKAxis},
        {{"Unsqueeze"}, 11, nullptr, lowerUnsqueezeAxes},
    };
}

}  // namespace scalpel::opset
