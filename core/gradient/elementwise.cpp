#include <numbers>

#include "core/gradient/backward.h"

namespace scalpel {
namespace {

// The rule of an operator whose derivative is `slope(graph, x)`.
template <Term (*slope)(Backward&, const Term&)>
void unary(Backward& b) {
    b.give(0, b.gradient() * slope(b, b.input(0)));
}

void giveScaled(Backward& b, size_t slot, const std::function<Term()>& factor) {
    if (b.wants(slot)) b.giveBroadcast(slot, b.gradient() * factor(), b.outputDims());
}

Term isAbove(Backward& b, const Term& x, const Term& limit) {
    return b.asReal(b.op("Greater", {x, limit}));
}

Term isBetween(Backward& b, const Term& x, double low, double high) {
    return isAbove(b, x, b.number(low)) * isAbove(b, b.number(high), x);
}

Term bell(Backward& b, const Term& x) {
    return b.op("Exp", {b.op("Neg", {x * x})}) * b.number(2 * std::numbers::inv_sqrtpi);
}

void add(Backward& b) {
    for (size_t slot = 0; b.has(slot); ++slot) b.giveBroadcast(slot, b.gradient(), b.outputDims());
}

void sub(Backward& b) {
    b.giveBroadcast(0, b.gradient(), b.outputDims());
    giveScaled(b, 1, [&] { return b.number(-1); });
}

void mul(Backward& b) {
    for (const size_t slot : {0, 1}) giveScaled(b, slot, [&] { return b.input(1 - slot); });
}

void div(Backward& b) {
    giveScaled(b, 0, [&] { return b.number(1) / b.input(1); });
    giveScaled(b, 1, [&] { return b.op("Neg", {b.output()}) / b.input(1); });
}

void pow(Backward& b) {
    const Term exponent = b.asReal(b.input(1));
    giveScaled(b, 0, [&] { return exponent * b.op("Pow", {b.input(0), exponent - b.number(1)}); });
    giveScaled(b, 1, [&] { return b.output() * b.op("Log", {b.input(0)}); });
}

void where(Backward& b) {
    if (b.wants(1))
        b.giveBroadcast(1, b.op("Where", {b.input(0), b.gradient(), b.number(0)}), b.outputDims());
    if (b.wants(2))
        b.giveBroadcast(2, b.op("Where", {b.input(0), b.number(0), b.gradient()}), b.outputDims());
}

// For Min, Max and Clip: all goes to the first operand that the result equals.
void choose(Backward& b) {
    Term open = b.number(1);
    for (size_t slot = 0; slot < b.node().inputs.size(); ++slot) {
        if (!b.has(slot)) continue;
        const Term taken = open * b.asReal(b.op("Equal", {b.input(slot), b.output()}));
        giveScaled(b, slot, [&] { return Term(taken); });
        open = open - taken;
    }
}

void prelu(Backward& b) {
    const Term positive = isAbove(b, b.input(0), b.number(0));
    giveScaled(b, 0, [&] { return positive + (b.number(1) - positive) * b.input(1); });
    giveScaled(b, 1, [&] { return (b.number(1) - positive) * b.input(0); });
}

Term leakyRelu(Backward& b, const Term& x) {
    const Term positive = isAbove(b, x, b.number(0));
    return positive + (b.number(1) - positive) * b.number(b.node().real("alpha", 0.01F));
}

Term gelu(Backward& b, const Term& x) {
    const Term one = b.number(1);
    if (b.node().text("approximate", "none") == "none") {
        const Term scaled = x / b.number(std::numbers::sqrt2);
        return b.number(0.5) * (one + b.op("Erf", {scaled}) + scaled * bell(b, scaled));
    }
    constexpr double kCubic = 0.044715;
    const Term scaled = x * b.number(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    const Term tanh = b.op("Tanh", {scaled * (one + b.number(kCubic) * x * x)});
    return b.number(0.5) * (one + tanh + (one - tanh * tanh) * scaled * (one + b.number(3 * kCubic) * x * x));
}

Term hardSwish(Backward& b, const Term& x) {
    return isBetween(b, x, -3, 3) * (x / b.number(3) + b.number(0.5)) +
           b.asReal(b.op("GreaterOrEqual", {x, b.number(3)}));
}

void dropout(Backward& b) {
    if (b.has(2) && b.integers(2, "").front() != 0) b.refuse("in training mode");
    b.give(0, b.gradient());
}

}  // namespace

GradientRules elementwiseRules() {
    using B = Backward&;
    using X = const Term&;
    const GradientRule pass = [](B b) { b.give(0, b.gradient()); };
    return {{"Abs", unary<[](B b, X x) { return b.op("Sign", {x}); }>},
            {"Add", add},
            {"Cast", pass},
            {"CastLike", pass},
            {"Clip", choose},
            {"Cos", unary<[](B b, X x) { return b.op("Neg", {b.op("Sin", {x})}); }>},
            {"Div", div},
            {"Dropout", dropout},
            {"Erf", unary<bell>},
            {"Exp", unary<[](B b, X) { return b.output(); }>},
            {"Gelu", unary<gelu>},
            {"HardSigmoid", unary<[](B b, X) {
                 return isBetween(b, b.output(), 0, 1) * b.number(b.node().real("alpha", 0.2F));
             }>},
            {"HardSwish", unary<hardSwish>},
            {"Identity", pass},
            {"LeakyRelu", unary<leakyRelu>},
            {"Log", unary<[](B b, X x) { return b.number(1) / x; }>},
            {"Max", choose},
            {"Min", choose},
            {"Mul", mul},
            {"Neg", unary<[](B b, X) { return b.number(-1); }>},
            {"PRelu", prelu},
            {"Pow", pow},
            {"Reciprocal", unary<[](B b, X x) { return b.number(-1) / (x * x); }>},
            {"Relu", unary<[](B b, X x) { return isAbove(b, x, b.number(0)); }>},
            {"Sigmoid", unary<[](B b, X) { return b.output() * (b.number(1) - b.output()); }>},
            {"Sin", unary<[](B b, X x) { return b.op("Cos", {x}); }>},
            {"Softplus", unary<[](B b, X x) { return b.op("Sigmoid", {x}); }>},
            {"Sqrt", unary<[](B b, X) { return b.number(0.5) / b.output(); }>},
            {"Sub", sub},
            {"Sum", add},
            {"Tanh", unary<[](B b, X) { return b.number(1) - b.output() * b.output(); }>},
            {"Where", where}};
}

}  // namespace scalpel
