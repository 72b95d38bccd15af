// Operators that reshape, pad, join and split.

#include <algorithm>

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

void raiseConcat(Site& site) {
    if (!site.attribute("axis")) site.node.set(intAttribute("axis", 1));
}

// Below opset 11 the channels must come in the order DCR.
void lowerDepthToSpace(Site& site) {
    constexpr int64_t kMostChannels = 1 << 20;
    if (site.text("mode", "DCR") == "DCR") return;
    const int64_t block = site.integer("blocksize", 0);
    const int64_t channels = site.size(0, 1).value_or(0);
    if (channels < 1 || channels > kMostChannels || block < 1 || block > channels)
        fail("below opset 11 it has no mode CRD, and its channels are not known");
    Integers order;
    for (int64_t cell = 0; cell < std::min(block * block, channels); ++cell) {
        for (int64_t channel = cell; channel < channels; channel += block * block) order.push_back(channel);
    }
    site.setInput(
        0, site.add("Gather", {site.input(0), site.int64s(order, "order")}, {intAttribute("axis", 1)}));
    site.node.erase("mode");
}

void raisePaddings(Site& site) {
    renameAttribute(site.node, "paddings", "pads");
}

void lowerPaddings(Site& site) {
    renameAttribute(site.node, "pads", "paddings");
}

void raisePadOperands(Site& site) {
    listToInput(site, "pads", 1);
    // Zero is the default, and leaving it out needs no type.
    const Attribute* value = site.node.attribute("value");
    if (value && value->reference.empty() && value->real.value_or(0) == 0) site.node.erase("value");
    realToInput(site, "value", 2);
}

void lowerPadOperands(Site& site) {
    if (site.has(2) && site.text("mode", "constant") == "constant") {
        const auto value = exactReal(site, 2);
        if (!value)
            fail("below opset 11 the value that it pads with must be a constant that a float32 holds");
        site.node.set(realAttribute("value", *value));
    }
    site.setInput(2, "");
    inputToList(site, 1, "pads");
}

void lowerPadAxes(Site& site) {
    if (!site.has(3)) return;
    const Integers axes = site.requireIntegers(3, "axes");
    const std::string zeros = site.int64s(Integers(2 * site.requireRank(0)), "pads");
    site.setInput(1, spreadOverAxes(site, site.input(1), zeros, axes, 2));
    site.setInput(3, "");
}

void lowerPadMode(Site& site) {
    refuseValues(site, "mode", {"wrap"}, "below opset 19 it cannot wrap around");
}

void raiseReshapeTarget(Site& site) {
    listToInput(site, "shape", 1);
}

void lowerReshapeTarget(Site& site) {
    inputToList(site, 1, "shape");
}

// Below opset 14 a zero in the target copies the input's dimension. That differs only for an empty tensor.
void lowerAllowZero(Site& site) {
    if (site.integer("allowzero", 0) == 0) return;
    site.node.erase("allowzero");
    if (site.count(0).value_or(0) > 0) return;
    const Fact& target = site.fact(site.input(1));
    const Exprs dims = site.dims(0).value_or(Exprs());
    bool isCertain = target.values && !target.isAssumed;
    for (size_t axis = 0; target.values && axis < target.values->size(); ++axis) {
        const Expr& size = (*target.values)[axis];
        const bool copyIsSame = axis < dims.size() && dims[axis] == size;
        if (size == 0 && !copyIsSame) fail("below opset 14 it cannot make a dimension 0");
        isCertain = isCertain && (copyIsSame || size.number());
    }
    if (isCertain) return;
    if (site.count(0) == 0U) fail("below opset 14 it cannot make a dimension 0");
    site.warn(
        "The input of {} was taken not to be empty. Below opset 14, a 0 in the new shape copies a "
        "dimension.");
}

void lowerShapeRange(Site& site) {
    const int64_t start = site.integer("start", 0);
    const int64_t end = site.integer("end", INT64_MAX);
    site.node.erase("start");
    site.node.erase("end");
    if (start == 0 && end == INT64_MAX) return;
    site.append(0, "Slice", {site.int64s({start}, "starts"), site.int64s({end}, "ends")});
}

void splitToInput(Site& site) {
    listToInput(site, "split", 1);
}

void splitToAttribute(Site& site) {
    inputToList(site, 1, "split");
}

void raiseEqualSplit(Site& site) {
    if (site.has(1) && site.count(1) != 0U) return;
    // ONNX Runtime refuses num_outputs for an empty axis.
    if (site.count(0) == 0U && site.size(0, site.integer("axis", 0)) == 0)
        return site.setInput(1, site.int64s(Integers(site.node.outputs.size(), 0), "split"));
    site.setInput(1, "");
    site.node.set(intAttribute("num_outputs", std::ssize(site.node.outputs)));
}

// The node keeps the first part. A Slice stops at the end by itself, so the last part may be shorter.
void splitIntoSlices(Site& site, int64_t axis) {
    const int64_t parts = std::ssize(site.node.outputs);
    const std::string data = site.input(0);
    const std::string roundedUp = site.add("Add", {dimension(site, axis), site.int64s({parts - 1}, "rest")});
    const std::string length = site.add("Div", {roundedUp, site.int64s({parts}, "parts")});
    const std::string axes = site.int64s({axis}, "axes");
    std::string start = length;
    for (int64_t part = 1; part < parts; ++part) {
        const std::string end = site.add("Add", {start, length});
        site.add("Slice", {data, start, end, axes}, {}, site.output(part));
        start = end;
    }
    site.node.outputs.resize(1);
    site.become("Slice", {data, site.int64s({0}, "starts"), length, axes});
}

// Below opset 18 the parts are equal unless their sizes are given.
void lowerEqualSplit(Site& site) {
    const int64_t parts = std::ssize(site.node.outputs);
    site.node.erase("num_outputs");
    if (site.has(1) || parts < 2) return;
    const int64_t axis = site.integer("axis", 0);
    const auto size = site.size(0, axis);
    if (!size) return splitIntoSlices(site, axis);
    if (*size % parts == 0) return;
    Integers sizes(parts, *size / parts + 1);
    sizes.back() = *size - sizes.front() * (parts - 1);
    if (sizes.back() < 0) fail("it cannot split {} into {} parts", *size, parts);
    site.setInput(1, site.int64s(sizes, "split"));
}

void axesToInput(Site& site) {
    listToInput(site, "axes", 1);
}

void axesToAttribute(Site& site) {
    inputToList(site, 1, "axes");
    if (site.node.is("Unsqueeze") && !site.node.attribute("axes")) site.become("Identity", {site.input(0)});
}

void refuseTile(Site& /*site*/) {
    fail("it repeats along one axis below opset 6, and along all from there on");
}

}  // namespace

std::vector<Step> shapeSteps() {
    return {
        {{"Concat"}, 4, raiseConcat, nullptr},
        {{"DepthToSpace"}, 11, nullptr, lowerDepthToSpace},
        {{"Pad"}, 2, raisePaddings, lowerPaddings},
        {{"Pad"}, 11, raisePadOperands, lowerPadOperands},
        {{"Pad"}, 18, nullptr, lowerPadAxes},
        {{"Pad"}, 19, nullptr, lowerPadMode},
        {{"Reshape"}, 5, raiseReshapeTarget, lowerReshapeTarget},
        {{"Reshape"}, 14, nullptr, lowerAllowZero},
        {{"Shape"}, 15, nullptr, lowerShapeRange},
        {{"Split"}, 2, splitToAttribute, nullptr},
        {{"Split"}, 13, splitToInput, splitToAttribute},
        {{"Split"}, 18, raiseEqualSplit, lowerEqualSplit},
        {{"Squeeze", "Unsqueeze"}, 13, axesToInput, axesToAttribute},
        {{"Tile"}, 6, refuseTile, refuseTile},
    };
}

}  // namespace scalpel::opset
