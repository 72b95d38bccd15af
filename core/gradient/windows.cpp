#include <algorithm>

#include "core/gradient/backward.h"

// Convolution and pooling.

namespace scalpel {
namespace {

// With `pads`, which may be negative, the input ends exactly where the last window does.
struct Windows {
    Integers strides;
    Integers dilations;
    Integers pads;
};

Windows windowsOf(const Backward& b, std::span<const int64_t> kernel) {
    const size_t rank = kernel.size();
    const auto listOr = [&](const char* name, int64_t fallback) {
        const Integers given(std::from_range, b.node().integers(name));
        return given.empty() ? Integers(rank, fallback) : given;
    };
    Windows windows{listOr("strides", 1), listOr("dilations", 1), Integers(2 * (rank + 2))};
    const std::string_view mode = b.node().text("auto_pad", "NOTSET");
    for (size_t axis = 0; axis < rank; ++axis) {
        const int64_t covered = (b.outputDims()[axis + 2] - 1) * windows.strides[axis] +
                                (kernel[axis] - 1) * windows.dilations[axis] + 1;
        const int64_t total = covered - b.dims(0)[axis + 2];
        const int64_t automatic = (std::max<int64_t>(total, 0) + (mode == "SAME_LOWER" ? 1 : 0)) / 2;
        const int64_t given = mode == "VALID" ? 0 : listOr("pads", 0)[axis];
        const int64_t before = mode.starts_with("SAME") ? automatic : given;
        windows.pads[axis + 2] = before;
        windows.pads[rank + axis + 4] = total - before;
    }
    return windows;
}

std::vector<Attribute> stepping(const Integers& strides, const Integers& dilations, int64_t groups) {
    return {intsAttribute("strides", strides), intsAttribute("dilations", dilations),
            intAttribute("group", groups)};
}

Term spreadOver(Backward& b, const Term& gradient, const Term& kernel, const Windows& windows,
                int64_t groups) {
    Integers unpadding = windows.pads;
    std::ranges::transform(unpadding, unpadding.begin(), std::negate());
    return b.op("Pad", {b.op("ConvTranspose", {gradient, kernel},
                             stepping(windows.strides, windows.dilations, groups)),
                        b.list(unpadding)});
}

Integers joined(Integers front, std::span<const int64_t> back) {
    front.append_range(back);
    return front;
}

// The kernel's gradient is a convolution too: the batch takes the part of the channels, the gradient that of
// the kernel, and strides and dilations change places.
Term kernelGradient(Backward& b, const Windows& windows, int64_t groups) {
    const int64_t rank = std::ssize(b.dims(0));
    const int64_t batch = b.dims(0)[0];
    const int64_t channels = b.dims(1)[1];
    const std::span<const int64_t> plane = std::span(b.dims(0)).subspan(2);
    const Term regrouped =
        b.transpose(b.reshape(b.input(0), {batch, groups, channels, product(plane)}), {2, 1, 0, 3});
    const Term padded =
        b.op("Pad", {b.reshape(regrouped, joined({channels, groups * batch}, plane)), b.list(windows.pads)});
    const Integers swapped = joined({1, 0}, axesBetween(2, rank));
    return b.transpose(b.op("Conv", {padded, b.transpose(b.gradient(), swapped)},
                            stepping(windows.dilations, windows.strides, groups)),
                       swapped);
}

void conv(Backward& b) {
    const Windows windows = windowsOf(b, std::span(b.dims(1)).subspan(2));
    const int64_t groups = b.node().integer("group", 1);
    if (b.wants(0)) b.give(0, spreadOver(b, b.gradient(), b.input(1), windows, groups));
    if (b.wants(1)) b.give(1, kernelGradient(b, windows, groups));
    if (b.wants(2))
        b.give(2,
               b.reshape(b.sum(b.gradient(), joined({0}, axesBetween(2, std::ssize(b.dims(0))))), b.dims(2)));
}

void maxPool(Backward& b) {
    Node forward = b.node();
    forward.erase("storage_order");
    const Term positions = b.op("MaxPool", {b.input(0)}, forward.attributes, 1);
    b.give(0, b.reshape(b.scatter(b.gradient(), positions, product(b.dims(0))), b.dims(0)));
}

// The mean of ones over their sum is each window's weight, however the padding is counted.
void averagePool(Backward& b) {
    const std::span<const int64_t> size = b.node().integers("kernel_shape");
    const Windows windows = windowsOf(b, size);
    const int64_t channels = b.dims(0)[1];
    const Term ones = b.filled(1, joined({1, 1}, std::span(b.dims(0)).subspan(2)));
    const Term counts =
        b.op("Conv", {b.op("Pad", {ones, b.list(windows.pads)}), b.filled(1, joined({1, 1}, size))},
             stepping(windows.strides, windows.dilations, 1));
    const Term weights =
        b.op("AveragePool", {ones}, b.node().attributes) / b.op("Max", {counts, b.number(1)});
    b.give(0, spreadOver(b, b.gradient() * weights, b.filled(1, joined({channels, 1}, size)), windows,
                         channels));
}

}  // namespace

GradientRules windowRules() {
    return {{"AveragePool", averagePool}, {"Conv", conv}, {"MaxPool", maxPool}};
}

}  // namespace scalpel
