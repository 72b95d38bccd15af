// QuantizeLinear and DequantizeLinear.

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

constexpr size_t kScale = 1;
constexpr size_t kZeroPoint = 2;

ElementType namedType(const Site& site, std::string_view attribute) {
    return static_cast<ElementType>(site.integer(attribute, 0));
}

void lowerToOneScale(Site& site) {
    site.node.erase("axis");
    if (!site.rank(kScale))
        return site.warn("The scale of {} was taken to be one number, as opsets below 13 demand.");
    if (site.rank(kScale) == 0) return;
    if (site.fact(site.input(kScale)).staticDims() != Integers{1})
        fail("below opset 13 it takes one scale for the whole tensor");
    for (const size_t slot : {kScale, kZeroPoint}) {
        if (site.rank(slot) == 1) site.setInput(slot, squeezed(site, slot, {0}));
    }
}

// In opsets 19 to 22 alone, the input must have the type of the scale.
void castIntegerInput(Site& site) {
    const bool needsOneType = site.target() >= 19 && site.target() <= 22;
    if (needsOneType && site.element(0) == ElementType::Int32 && site.element(kScale) == ElementType::Float)
        site.setInput(0, site.add("Cast", {site.input(0)}, {castTo(ElementType::Float)}));
}

// Below opset 21 only the zero point can say what type the result has.
void lowerQuantisedType(Site& site) {
    const ElementType element = namedType(site, "output_dtype");
    site.node.erase("output_dtype");
    const bool isDefault = element == ElementType::Undefined || element == ElementType::UInt8;
    if (site.has(kZeroPoint) || isDefault) return;
    if (traits(element).bits != 8) fail("below opset 21 it cannot give {}", toString(element));
    const auto dims = site.fact(site.input(kScale)).staticDims();
    if (!dims) fail("below opset 21 it needs a zero point, and the shape of its scale is not known");
    site.setInput(kZeroPoint, filled(site, element, *dims, 0, "zero_point"));
}

void lowerPrecision(Site& site) {
    if (namedType(site, "precision") == site.element(kScale)) site.node.erase("precision");
    castIntegerInput(site);
}

void lowerDequantisedType(Site& site) {
    if (namedType(site, "output_dtype") == site.element(kScale)) site.node.erase("output_dtype");
}

}  // namespace

std::vector<Step> quantisationSteps() {
    return {
        {{"DequantizeLinear", "QuantizeLinear"}, 13, nullptr, lowerToOneScale},
        {{"DequantizeLinear"}, 23, nullptr, lowerDequantisedType},
        {{"QuantizeLinear"}, 19, castIntegerInput, nullptr},
        {{"QuantizeLinear"}, 21, nullptr, lowerQuantisedType},
        {{"QuantizeLinear"}, 23, nullptr, lowerPrecision},
    };
}

}  // namespace scalpel::opset
