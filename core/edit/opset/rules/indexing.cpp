// Operators that pick or place elements by position.

#include <algorithm>

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

// The indices, if they are constant and some count from the back, which opset 11 introduced.
std::optional<Numbers> negativeIndices(Site& site, size_t slot) {
    auto indices = site.values(site.input(slot));
    if (!indices) {
        site.warn(
            "The indices of {} are not constant, and were taken not to be negative. Opsets below 11 do not "
            "define negative ones, though ONNX Runtime takes them.");
    }
    if (indices && std::ranges::none_of(*indices, [](Number index) { return index < 0; }))
        return std::nullopt;
    return indices;
}

std::string constantLike(Site& site, size_t slot, const Numbers& values, std::string_view role) {
    const Integers dims = site.fact(site.input(slot)).staticDims().value_or(Integers());
    return site.constant(makeTensor(site.element(slot), dims, values), role);
}

void addToNegative(Site& site, size_t slot, Numbers indices, Number size) {
    for (Number& index : indices) {
        // An index that is out of range must stay so.
        if (index < 0 && index >= -size) index += size;
    }
    site.setInput(slot, constantLike(site, slot, indices, "indices"));
}

void lowerIndices(Site& site) {
    const auto indices = negativeIndices(site, 1);
    if (!indices) return;
    const int64_t axis = site.integer("axis", 0);
    if (const auto size = site.size(0, axis)) return addToNegative(site, 1, *indices, *size);

    Numbers isNegative;
    for (const Number index : *indices) isNegative.push_back(index < 0 ? 1 : 0);
    std::string size = site.add("Squeeze", {dimension(site, axis)});
    if (site.element(1) != ElementType::Int64) size = site.add("Cast", {size}, {castTo(site.element(1))});
    const std::string offsets = site.add("Mul", {constantLike(site, 1, isNegative, "is_negative"), size});
    site.setInput(1, site.add("Add", {site.input(1), offsets}));
}

void lowerOneHotIndices(Site& site) {
    const auto indices = negativeIndices(site, 0);
    if (!indices) return;
    const Integers depth = site.requireIntegers(1, "depth");
    if (depth.size() != 1) fail("its depth is not one number");
    addToNegative(site, 0, *indices, depth.front());
}

void raiseScatter(Site& site) {
    site.node.op = "ScatterElements";
}

void lowerScatterElements(Site& site) {
    lowerIndices(site);
    site.node.op = "Scatter";
}

void lowerScatterReduction(Site& site) {
    refuseValues(site, "reduction", {"max", "min"}, "below opset 18 it cannot reduce by max or min");
}

void raiseSlice(Site& site) {
    listToInput(site, "starts", 1);
    listToInput(site, "ends", 2);
    listToInput(site, "axes", 3);
}

void lowerSlice(Site& site) {
    if (std::ranges::any_of(site.requireIntegers(4, "steps"), [](int64_t step) { return step != 1; }))
        fail("below opset 10 it has no steps other than 1");
    site.setInput(4, "");
    inputToList(site, 1, "starts");
    inputToList(site, 2, "ends");
    inputToList(site, 3, "axes");
}

void raiseTopKCount(Site& site) {
    site.setInput(1, site.int64s({site.integer("k", 0)}, "k"));
    site.node.erase("k");
}

void lowerTopKCount(Site& site) {
    const Integers count = site.requireIntegers(1, "k");
    if (count.size() != 1 || count.front() < 1) fail("below opset 10 its k must be one positive number");
    site.node.set(intAttribute("k", count.front()));
    site.setInput(1, "");
}

void lowerTopKOrder(Site& site) {
    if (site.integer("largest", 1) == 0) {
        site.setInput(0, site.add("Neg", {site.input(0)}));
        site.append(0, "Neg");
    }
    site.node.erase("largest");
    // Unsorted results may come in any order, the sorted one included.
    site.node.erase("sorted");
}

}  // namespace

std::vector<Step> indexingSteps() {
    return {
        {{"Gather"}, 11, nullptr, lowerIndices},
        {{"OneHot"}, 11, nullptr, lowerOneHotIndices},
        {{"Scatter"}, 11, raiseScatter, nullptr},
        {{"ScatterElements"}, 11, nullptr, lowerScatterElements},
        {{"ScatterElements", "ScatterND"}, 18, nullptr, lowerScatterReduction},
        {{"Slice"}, 10, raiseSlice, lowerSlice},
        {{"TopK"}, 10, raiseTopKCount, lowerTopKCount},
        {{"TopK"}, 11, nullptr, lowerTopKOrder},
    };
}

}  // namespace scalpel::opset
