// Activations and casts.

#include <cmath>
#include <numbers>

#include "core/base/text.h"
#include "core/edit/decompose/decompositions.h"

namespace scalpel::opset {
namespace {

std::string gelu(Writer& w, const std::string& x, std::string_view approximation) {
    std::string gate;
    if (approximation == "tanh") {
        const std::string cube = w.op("Mul", {x, w.op("Mul", {x, x})});
        const std::string sum = w.op("Add", {x, w.times(cube, 0.044715L)});
        gate = w.op("Tanh", {w.times(sum, std::sqrt(2 / std::numbers::pi_v<Number>))});
    } else if (approximation == "none") {
        gate = w.op("Erf", {w.op("Div", {x, w.number(std::numbers::sqrt2_v<Number>, x)})});
    } else {
        fail("there is no approximation {}", quote(approximation));
    }
    return w.times(w.op("Mul", {x, w.op("Add", {gate, w.number(1, x)})}), 0.5);
}

Names standardGelu(Writer& w) {
    return {gelu(w, w.site.input(0), w.site.text("approximate", "none"))};
}

// ONNX Runtime's Gelu and BiasGelu.
Names biasedGelu(Writer& w) {
    return w.opWithResults("Gelu", {w.plus(w.site.input(0), w.site.input(1))}, {}, 1);
}

Names fastGelu(Writer& w) {
    const std::string x = w.plus(w.site.input(0), w.site.input(1));
    return w.opWithResults("Gelu", {x}, {textAttribute("approximate", "tanh")}, 1);
}

Names swish(Writer& w) {
    const std::string x = w.site.input(0);
    const float alpha = w.site.real("alpha", w.site.node.isStandard() ? 1 : 1.702F);
    return {w.op("Mul", {x, w.op("Sigmoid", {w.times(x, alpha)})})};
}

Names hardSwish(Writer& w) {
    const std::string x = w.site.input(0);
    const Attributes ramp = {realAttribute("alpha", 1.0F / 6), realAttribute("beta", 0.5)};
    return {w.op("Mul", {x, w.op("HardSigmoid", {x}, ramp)})};
}

Names mish(Writer& w) {
    const std::string x = w.site.input(0);
    return {w.op("Mul", {x, w.op("Tanh", {w.op("Softplus", {x})})})};
}

// ONNX's log(1 + exp(x)) overflows for large x.
Names softplus(Writer& w) {
    const std::string x = w.site.input(0);
    const std::string small = w.op("Exp", {w.op("Neg", {w.op("Abs", {x})})});
    return {w.op("Add", {w.op("Relu", {x}), w.op("Log", {w.op("Add", {small, w.number(1, x)})})})};
}

Names celu(Writer& w) {
    const float alpha = w.site.real("alpha", 1);
    if (alpha <= 0) fail("its alpha is not positive");
    return {w.times(w.op("Elu", {w.times(w.site.input(0), 1.0L / alpha)}), alpha)};
}

Names castLike(Writer& w) {
    const ElementType element = w.site.element(1);
    if (element == ElementType::Undefined) fail("the type of {} is not known", quote(w.site.input(1)));
    if (element == w.element()) return {w.site.input(0)};
    Node cast{"Cast", {w.site.input(0)}, {w.site.freshName("Cast")}, w.site.node.attributes};
    cast.set(castTo(element));
    w.site.addNode(cast, w.site.opset);
    return cast.outputs;
}

// By ONNX's own function, a tensor of zeros has a scale of 0, and gives NaN.
Names dynamicQuantizeLinear(Writer& w) {
    const std::string x = w.site.input(0);
    const std::string zero = w.number(0, x);
    const std::string low = w.op("Min", {w.op("ReduceMin", {x}, {intAttribute("keepdims", 0)}), zero});
    const std::string high = w.op("Max", {w.op("ReduceMax", {x}, {intAttribute("keepdims", 0)}), zero});
    const std::string step = w.op("Div", {w.op("Sub", {high, low}), w.number(UINT8_MAX, x)});
    const std::string scale = w.op("Where", {w.op("Equal", {high, low}), w.number(1, x), step});
    const std::string offset = w.op("Round", {w.op("Div", {w.op("Neg", {low}), scale})});
    const std::string zeroPoint = w.cast(offset, ElementType::UInt8);
    return {w.op("QuantizeLinear", {x, scale, zeroPoint}), scale, zeroPoint};
}

}  // namespace

std::vector<Decomposition> activationDecompositions() {
    return {
        {"CastLike", castLike},
        {"Celu", celu},
        {"DynamicQuantizeLinear", dynamicQuantizeLinear},
        {"Gelu", standardGelu},
        {"HardSwish", hardSwish},
        {"Mish", mish},
        {"Softplus", softplus},
        {"Swish", swish},
        {"com.microsoft.BiasGelu", biasedGelu},
        {"com.microsoft.FastGelu", fastGelu},
        {"com.microsoft.Gelu", biasedGelu},
        {"com.microsoft.QuickGelu", swish},
    };
}

}  // namespace scalpel::opset
