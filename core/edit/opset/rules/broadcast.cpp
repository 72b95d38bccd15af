// Before opset 7 only the second operand was broadcast, as one block that starts at an axis of the first.

#include <algorithm>

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

void raiseBinary(Site& site) {
    const bool isPlaced =
        site.node.attribute("axis") && site.integer("broadcast", 0) != 0 && site.attribute("axis");
    if (isPlaced && site.count(1) != 1U) {
        const int64_t rank = site.requireRank(0);
        const int64_t trailing = rank - positiveAxis(site.integer("axis", 0), rank) - site.requireRank(1);
        if (trailing < 0) fail("its second operand does not fit into the first at that axis");
        site.setInput(1, withTrailingOnes(site, 1, trailing));
    }
    site.node.erase("axis");
    site.node.erase("broadcast");
}

// The dimensions of an operand without the ones around them.
struct Block {
    Integers onesAround;  // Their axes in that operand.
    int64_t axis = 0;     // Where it starts in the other.
    int64_t rank = 0;
};

std::optional<Block> findBlock(const Exprs& whole, const Exprs& part) {
    if (part.size() > whole.size()) return std::nullopt;
    int64_t first = 0;
    int64_t end = std::ssize(part);
    while (first < end && part[first] == 1) ++first;
    while (first < end && part[end - 1] == 1) --end;
    Block block{.axis = std::ssize(whole) - std::ssize(part) + first, .rank = end - first};
    if (!std::equal(part.begin() + first, part.begin() + end, whole.begin() + block.axis))
        return std::nullopt;
    for (int64_t axis = 0; axis < std::ssize(part); ++axis) {
        if (axis < first || axis >= end) block.onesAround.push_back(axis);
    }
    return block;
}

void lowerBinary(Site& site) {
    if (site.input(0) == site.input(1)) return;
    if (site.rank(1) == 0) return site.node.set(intAttribute("broadcast", 1));
    const auto first = site.dims(0);
    const auto second = site.dims(1);
    if (!first || !second) fail("below opset 7 its broadcasting depends on the shapes, which are not known");
    if (first == second) return;
    auto block = findBlock(*first, *second);
    if (!block && site.node.isOneOf({"Add", "Mul", "And", "Or", "Xor", "Equal"})) {
        block = findBlock(*second, *first);
        std::swap(site.node.inputs[0], site.node.inputs[1]);
    }
    if (!block) fail("below opset 7 the shape of its second operand must be a part of the first's");
    site.node.set(intAttribute("broadcast", 1));
    if (block->rank == 0) return;
    site.setInput(1, squeezed(site, 1, block->onesAround));
    site.node.set(intAttribute("axis", block->axis));
}

void lowerVariadic(Site& site) {
    for (size_t slot = 1; slot < site.node.inputs.size(); ++slot) {
        const bool isSameShape =
            site.input(slot) == site.input(0) || (site.dims(0) && site.dims(slot) == site.dims(0));
        if (!isSameShape)
            fail("below opset 8 its inputs must have one shape, which they are not known to have");
    }
}

void raiseGemm(Site& site) {
    site.node.erase("broadcast");
}

void lowerGemm(Site& site) {
    site.node.set(intAttribute("broadcast", 1));
}

// A vector of slopes went by channel, and now goes by the last axis.
void raisePRelu(Site& site) {
    if (site.count(1) == 1U || site.requireRank(1) != 1) return;
    const auto slopes = site.size(1, 0);
    const auto channels = site.size(0, 1);
    if (slopes && channels && slopes != channels) return;
    site.setInput(1, withTrailingOnes(site, 1, site.requireRank(0) - 2));
}

void lowerPRelu(Site& site) {
    if (site.count(1) == 1U) return;
    const auto data = site.dims(0);
    const auto slope = site.dims(1);
    if (data && data == slope) return;
    const auto block = data && slope ? findBlock(*data, *slope) : std::nullopt;
    if (!block || block->axis != 1 || block->rank != 1)
        fail("below opset 7 it takes one slope, or one for each channel");
    site.setInput(1, squeezed(site, 1, block->onesAround));
}

}  // namespace

std::vector<Step> broadcastSteps() {
    return {
        {{"Add", "And", "Div", "Equal", "Greater", "Less", "Mul", "Or", "Pow", "Sub", "Xor"},
         7,
         raiseBinary,
         lowerBinary},
        {{"Gemm"}, 7, raiseGemm, lowerGemm},
        {{"PRelu"}, 7, raisePRelu, lowerPRelu},
        {{"Max", "Mean", "Min", "Sum"}, 8, nullptr, lowerVariadic},
    };
}

}  // namespace scalpel::opset
