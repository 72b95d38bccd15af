// Constants, casts, and operators that work on each element.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/edit/opset/conformance.h"
#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

// Below opset 12 a Constant is always written as a tensor.
void lowerConstant(Site& site) {
    if (site.node.attributes.size() != 1 || !site.node.attributes[0].name.starts_with("value_")) return;
    const std::string name = site.node.attributes[0].name;
    const Attribute* given = site.attribute(name);
    if (!given) fail("it has no value");
    Node bound{.op = "Constant", .attributes = {*given}};
    bound.attributes[0].name = name;
    if (const TensorPtr value = constantValue(bound))
        site.node.attributes = {tensorAttribute("value", value)};
}

void raiseCastTarget(Site& site) {
    site.node.set(castTo(parseElementType(site.text("to", ""))));
}

void lowerCastTarget(Site& site) {
    site.node.set(textAttribute("to", onnxName(static_cast<ElementType>(site.integer("to", 0)))));
}

// These attributes apply only to types that came with them, which the check of the types refuses.
void dropSaturate(Site& site) {
    site.node.erase("saturate");
}

void dropStashType(Site& site) {
    site.node.erase("stash_type");
}

void warnOfSaturatedInfinity(Site& site) {
    const ElementType result = site.fact(site.output(0)).element;
    if (result != ElementType::Float8E4M3FNUZ && result != ElementType::Float8E5M2FNUZ) return;
    const auto saturates = [](const Attribute* given) { return !given || given->integer.value_or(0) != 0; };
    if (isFloat(site.element(0)) && std::ranges::any_of(site.candidates("saturate"), saturates))
        site.warn("An infinite input of {} gives NaN below opset 24, and the largest value from there on.");
}

void lowerCastRounding(Site& site) {
    warnOfSaturatedInfinity(site);
    site.node.erase("round_mode");
}

void raiseClip(Site& site) {
    // The old defaults are the limits of a float, and the new ones those of the tensor's type.
    if (site.element(0) == ElementType::Double) {
        constexpr float kLargest = std::numeric_limits<float>::max();
        if (!site.node.attribute("min")) site.node.set(realAttribute("min", -kLargest));
        if (!site.node.attribute("max")) site.node.set(realAttribute("max", kLargest));
    }
    realToInput(site, "min", 1);
    realToInput(site, "max", 2);
}

void lowerClip(Site& site) {
    const std::optional<float> low = site.has(1) ? exactReal(site, 1) : -INFINITY;
    const std::optional<float> high = site.has(2) ? exactReal(site, 2) : INFINITY;
    if (low && high && *low <= *high) {
        const bool isWiderThanFloat = site.element(0) == ElementType::Double;
        if (site.has(1) || isWiderThanFloat) site.node.set(realAttribute("min", *low));
        if (site.has(2) || isWiderThanFloat) site.node.set(realAttribute("max", *high));
        site.node.inputs.resize(1);
        return;
    }
    if (!site.has(2)) return site.become("Max", {site.input(0), site.input(1)});
    const std::string raised = site.has(1) ? site.add("Max", {site.input(0), site.input(1)}) : site.input(0);
    site.become("Min", {raised, site.input(2)});
}

// Below opset 12 the exponent has the type of the base.
void lowerPow(Site& site) {
    const ElementType base = site.element(0);
    const ElementType exponent = site.element(1);
    if (base == exponent || !isFloat(base)) return;
    if (const auto values = site.values(site.input(1))) {
        const TensorPtr converted =
            makeTensor(base, site.fact(site.input(1)).staticDims().value_or(Integers()), *values);
        if (readNumbers(*converted, values->size()) == values)
            site.setInput(1, site.constant(converted, "exponent"));
        return;
    }
    const bool fitsExactly = exponent != ElementType::Undefined && traits(exponent).bits < traits(base).bits;
    if (fitsExactly) site.setInput(1, site.add("Cast", {site.input(1)}, {castTo(base)}));
}

// Opset 6 gave its defaults more digits.
void keepSeluDefaults(Site& site) {
    const auto before = schemaAt(site.node, site.opset == 6 ? 5 : 6);
    for (const AttributeInfo& known : before->attributes) {
        if (known.preset && !site.attribute(known.name)) site.node.set(*known.preset);
    }
}

void raiseDropoutMode(Site& site) {
    if (site.integer("is_test", 0) == 0)
        site.warn("From opset 7 on there is no is_test, so {} will drop nothing.");
    site.node.erase("is_test");
}

void lowerDropoutMode(Site& site) {
    site.node.set(intAttribute("is_test", 1));
}

// Opset 10 made the mask boolean. Its readers keep the type that they had.
void castMask(Site& site, ElementType element) {
    if (!site.isRead(1)) return site.node.outputs.resize(1);
    if (element == ElementType::Undefined) fail("the type of its mask is not known");
    site.append(1, "Cast", {}, {castTo(element)});
}

void raiseMask(Site& site) {
    castMask(site, site.element(0));
}

void lowerMask(Site& site) {
    castMask(site, ElementType::Bool);
}

// Outside training the mask is all true from opset 12 on, and undefined before.
void raiseDropoutRatio(Site& site) {
    if (site.isRead(1)) fail("its mask is read, which outside training is defined only from opset 12 on");
    if (site.attribute("ratio"))
        site.setInput(1, scalar(site, ElementType::Float, site.real("ratio", 0), "ratio"));
    site.node.erase("ratio");
}

void spellOutMask(Site& site) {
    const Attribute kept = tensorAttribute("value", makeTensor(ElementType::Bool, {1}, Numbers{1}));
    site.add("ConstantOfShape", {site.add("Shape", {site.input(0)})}, {kept}, site.output(1));
    site.node.outputs.resize(1);
}

void lowerDropoutRatio(Site& site) {
    const Numbers zero = {0};
    const bool mayTrain = site.has(2) && site.values(site.input(2)) != zero;
    const auto ratio = site.values(site.input(1));
    if (mayTrain && ratio != zero) fail("below opset 12 it has no training mode");
    if (ratio && ratio->size() == 1)
        site.node.set(realAttribute("ratio", static_cast<float>(ratio->front())));
    site.node.inputs.resize(1);
    site.node.erase("seed");
    if (site.isRead(1)) spellOutMask(site);
}

}  // namespace

std::vector<Step> elementwiseSteps() {
    return {
        {{"Cast"}, 6, raiseCastTarget, lowerCastTarget},
        {{"Cast", "CastLike", "QuantizeLinear"}, 19, nullptr, dropSaturate},
        {{"Cast", "CastLike"}, 24, warnOfSaturatedInfinity, lowerCastRounding},
        {{"Clip"}, 11, raiseClip, lowerClip},
        {{"Constant"}, 12, nullptr, lowerConstant},
        {{"Dropout"}, 7, raiseDropoutMode, lowerDropoutMode},
        {{"Dropout"}, 10, raiseMask, lowerMask},
        {{"Dropout"}, 12, raiseDropoutRatio, lowerDropoutRatio},
        {{"Pow"}, 12, nullptr, lowerPow},
        {{"Range"}, 27, nullptr, dropStashType},
        {{"Selu"}, 6, keepSeluDefaults, keepSeluDefaults},
    };
}

}  // namespace scalpel::opset
