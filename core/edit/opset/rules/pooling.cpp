// Pooling. With ceil_mode the last window may hang over the end, which more padding can stand for.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

// The windows along one spatial axis.
struct Windows {
    int64_t kernel = 1;
    int64_t span = 1;  // The kernel with its dilation.
    int64_t stride = 1;
    int64_t padBefore = 0;
    int64_t padAfter = 0;
    std::optional<int64_t> size;

    // How far rounding up takes the last window beyond the padding.
    int64_t excess() const { return ((span - *size - padBefore - padAfter) % stride + stride) % stride; }

    // A window that would start after the input is left out. ONNX Runtime has always done so, but ONNX says
    // it only from opset 22 on.
    bool mayLoseLast() const { return padAfter + (size ? excess() : stride - 1) >= span; }

    bool mayOverhang() const { return size ? excess() > 0 && !mayLoseLast() : stride > 1; }

    // The padding at the end with which rounding down gives the same windows.
    std::optional<int64_t> padAfterForFloor() const {
        // This much suits every size, and so still holds if the inputs' shapes are changed later.
        if (padAfter + stride - 1 < kernel) return padAfter + stride - 1;
        if (!size) return std::nullopt;
        const int64_t padding = padAfter + (mayOverhang() ? excess() : 0);
        return padding < kernel ? std::optional(padding) : std::nullopt;
    }
};

// Empty unless the node rounds up. With SAME padding the windows fit exactly.
std::vector<Windows> roundedUpWindows(const Site& site) {
    const auto isSet = [](const Attribute* given) { return given && given->integer.value_or(0) != 0; };
    if (std::ranges::none_of(site.candidates("ceil_mode"), isSet) || site.integer("ceil_mode", 0) == 0)
        return {};
    if (site.text("auto_pad", "").starts_with("SAME")) return {};
    const auto entry = [&](std::string_view name, size_t position, int64_t least) {
        const Integers values = site.integers(name);
        const int64_t value = position < values.size() ? values[position] : least;
        if (value < least || value > INT32_MAX) fail("its {} are out of range", name);
        return value;
    };
    const size_t rank = site.integers("kernel_shape").size();
    std::vector<Windows> axes;
    for (size_t axis = 0; axis < rank; ++axis) {
        const int64_t kernel = entry("kernel_shape", axis, 1);
        axes.push_back({.kernel = kernel,
                        .span = (kernel - 1) * entry("dilations", axis, 1) + 1,
                        .stride = entry("strides", axis, 1),
                        .padBefore = entry("pads", axis, 0),
                        .padAfter = entry("pads", rank + axis, 0),
                        .size = site.size(0, static_cast<int64_t>(axis) + 2)});
    }
    return axes;
}

// Returns whether that could be done.
bool padInsteadOfRoundingUp(Site& site) {
    const std::vector<Windows> axes = roundedUpWindows(site);
    Integers pads(2 * axes.size());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
        const auto after = axes[axis].padAfterForFloor();
        if (!after) return false;
        pads[axis] = axes[axis].padBefore;
        pads[axes.size() + axis] = *after;
    }
    if (!axes.empty()) {
        site.node.set(intsAttribute("pads", pads));
        site.node.erase("auto_pad");
    }
    site.node.erase("ceil_mode");
    return true;
}

void dropUnitDilations(Site& site) {
    if (std::ranges::all_of(site.integers("dilations"), [](int64_t dilation) { return dilation == 1; }))
        site.node.erase("dilations");
}

void lowerCeilMode(Site& site) {
    dropUnitDilations(site);
    if (!padInsteadOfRoundingUp(site))
        fail("opset {} has no ceil_mode for it, and no padding is known to give the same windows",
             site.target());
}

// Up to opset 18, ONNX Runtime counts the overhang as padding. From 19 on it does not count it at all.
bool countsPaddingAndOverhangs(const Site& site) {
    return std::ranges::any_of(roundedUpWindows(site), &Windows::mayOverhang) &&
           site.integer("count_include_pad", 0) != 0;
}

// The padding becomes a part of the input.
void movePaddingOut(Site& site) {
    const Integers given = site.integers("pads");
    site.node.erase("pads");
    site.node.erase("count_include_pad");
    if (given.empty() || std::ranges::max(given) <= 0) return;
    const size_t axisCount = given.size() / 2;
    Integers pads(2 * (axisCount + 2));
    for (size_t axis = 0; axis < axisCount; ++axis) {
        pads[axis + 2] = given[axis];
        pads[axisCount + axis + 4] = given[axisCount + axis];
    }
    // ONNX Runtime would fuse a Pad of plain zeros back into the node.
    const std::string zero = site.constant(makeTensor(site.element(0), {}, Numbers{-0.0}), "zero");
    site.setInput(0, site.add("Pad", {site.input(0), site.int64s(pads, "pads"), zero}));
}

// From opset 19 on, ONNX Runtime takes one axis's padding for another's when it counts.
bool countsUnevenPadding(const Site& site) {
    const auto isSet = [](const Attribute* given) { return given && given->integer.value_or(0) != 0; };
    if (std::ranges::none_of(site.candidates("count_include_pad"), isSet)) return false;
    const auto isUneven = [](const Integers& numbers) {
        return std::set(std::from_range, numbers).size() > 1;
    };
    const Integers kernel = site.integers("kernel_shape");
    if (kernel.size() < 2) return false;
    if (!site.text("auto_pad", "").starts_with("SAME")) return isUneven(site.integers("pads"));
    const bool isStrided =
        std::ranges::any_of(site.integers("strides"), [](int64_t step) { return step > 1; });
    if (isStrided || isUneven(kernel) || kernel.front() % 2 == 0)
        fail("from opset 19 on ONNX Runtime miscounts its uneven SAME padding");
    return false;
}

void raiseAverage(Site& site) {
    if (countsPaddingAndOverhangs(site) && !padInsteadOfRoundingUp(site))
        fail("from opset 19 on it would divide a window that hangs over the end by another number");
    if (countsUnevenPadding(site)) movePaddingOut(site);
}

void lowerAverage(Site& site) {
    dropUnitDilations(site);
    if (!countsPaddingAndOverhangs(site)) return;
    const auto cannotMove = [&](const Windows& axis) {
        // Below opset 11 the runtime fuses the Pad whatever its zero.
        const bool isFusedBack = site.target() < 11 && axis.padBefore + axis.padAfter > 0;
        return isFusedBack || (axis.padAfter > 0 && axis.mayLoseLast());
    };
    if (std::ranges::any_of(roundedUpWindows(site), cannotMove))
        fail("below opset 19 it would divide a window that hangs over the end by another number");
    // What is then left uncounted is the overhang.
    movePaddingOut(site);
}

void lowerLastWindow(Site& site) {
    if (std::ranges::none_of(roundedUpWindows(site), &Windows::mayLoseLast)) return;
    const bool wouldCountMore = site.node.is("AveragePool") && countsPaddingAndOverhangs(site);
    if (!wouldCountMore && padInsteadOfRoundingUp(site)) return;
    site.warn(
        "The last window of {} may start beyond its input. ONNX Runtime leaves it out, but opsets below 22 "
        "do not say so.");
}

void lowerCountedPadding(Site& site) {
    const bool isPadded = site.text("auto_pad", "").starts_with("SAME") ||
                          std::ranges::any_of(site.integers("pads"), [](int64_t pad) { return pad != 0; });
    if (!isPadded) site.node.erase("count_include_pad");
}

void lowerStorageOrder(Site& site) {
    // It orders only the indices, which older opsets do not give.
    site.node.erase("storage_order");
}

void raiseNorm(Site& site) {
    if (!site.attribute("p")) return;
    const float order = site.real("p", 2);
    if (order != std::trunc(order) || std::abs(order) > 1e9F)
        fail("from opset 2 on its p must be a whole number");
    site.node.set(intAttribute("p", static_cast<int64_t>(order)));
}

void lowerNorm(Site& site) {
    if (site.attribute("p")) site.node.set(realAttribute("p", static_cast<float>(site.integer("p", 2))));
}

}  // namespace

std::vector<Step> poolingSteps() {
    return {
        {{"GlobalLpPool", "LpPool"}, 2, raiseNorm, lowerNorm},
        {{"AveragePool"}, 7, nullptr, lowerCountedPadding},
        {{"MaxPool"}, 8, nullptr, lowerStorageOrder},
        {{"AveragePool", "MaxPool"}, 10, nullptr, lowerCeilMode},
        {{"LpPool"}, 18, nullptr, lowerCeilMode},
        {{"AveragePool"}, 19, raiseAverage, lowerAverage},
        {{"AveragePool", "MaxPool"}, 22, nullptr, lowerLastWindow},
    };
}

}  // namespace scalpel::opset
