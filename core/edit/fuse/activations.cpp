// Each of these is x times a gate, which is a function of x.

#include <cmath>
#include <numbers>

#include "core/edit/fuse/fuser.h"

namespace scalpel {
namespace {

// A candidate for x, with the gate's argument and the root in terms of x and the gate.
struct Gated {
    ValueRef tensor = kNone;
    Polynomial x;
    Polynomial gate;
    Polynomial argument;
    Polynomial root;
};

std::vector<Gated> readGated(Fuser& f, ValueRef gate, ValueRef argument) {
    std::vector<Gated> candidates;
    for (const ValueRef x : f.math.feeders(argument)) {
        const Gated gated{x, Polynomial::of(x), Polynomial::of(gate), f.math.read(argument, {x}),
                          f.math.read(f.math.root(), {x, gate})};
        if (f.math.resemblesRoot(x)) candidates.push_back(gated);
    }
    return candidates;
}

// The gate is clip(slope × input + offset, 0, height).
struct Ramp {
    ValueRef input = kNone;
    Number slope = 1;
    Number offset = 0;
    Number height = 1;
};

std::optional<Ramp> rampOf(const Fuser& f, const IndexedNode& gate) {
    const Node& node = *gate.node;
    if (node.is("HardSigmoid")) return Ramp{gate.input(0), node.real("alpha", 0.2F), node.real("beta", 0.5F)};
    const auto limit = [&](size_t slot, std::string_view name) -> std::optional<Number> {
        return node.attribute(name) ? node.real(name, 0) : f.math.scalar(gate.input(slot));
    };
    // TensorFlow's Relu6 may be a Relu and a Clip.
    const IndexedNode* relu = f.at.producer(gate.input(0), {"Relu"});
    const std::optional<Number> height = limit(2, "max");
    if (limit(1, "min") != 0 || !height || *height <= 0 || std::isinf(*height)) return std::nullopt;
    return Ramp{.input = relu ? relu->input(0) : gate.input(0), .height = *height};
}

// The argument of a Softplus, however that is spelled.
ValueRef softplusArgument(Fuser& f, ValueRef value) {
    // From here on, the Softplus of a float is its argument.
    constexpr Number kUsualThreshold = 20;
    value = f.math.source(value);
    if (const IndexedNode* softplus = f.at.producer(value, {"Softplus"})) return softplus->input(0);
    if (const IndexedNode* log = f.at.producer(value, {"Log"})) {
        for (const ValueRef power : f.math.feeders(log->input(0))) {
            const IndexedNode* exp = f.at.producer(power, {"Exp"});
            if (exp && f.math.isNear(f.math.read(log->input(0), {power}), Polynomial::of(power) + 1))
                return exp->input(0);
        }
    }
    const IndexedNode* choice = f.at.producer(value, {"Where"});
    const IndexedNode* test = choice ? f.at.producer(choice->input(0), {"Greater"}) : nullptr;
    if (!test || choice->input(2) == kNone || f.math.scalar(test->input(1)) < kUsualThreshold) return kNone;
    const ValueRef x = choice->input(1);
    const bool isGuard = test->input(0) == x && softplusArgument(f, choice->input(2)) == x;
    return isGuard ? x : kNone;
}

}  // namespace

bool fuseGelu(Fuser& f) {
    for (const IndexedNode* gate : f.feedingNodes({"Erf", "Erfc", "Tanh"})) {
        const bool isTanh = gate->node->is("Tanh");
        for (const Gated& found : readGated(f, gate->output(0), gate->input(0))) {
            const Polynomial& x = found.x;
            // tf2onnx leaves TensorFlow's Erfc in the model, though ONNX has none.
            const Polynomial odd = gate->node->is("Erfc") ? 1 - found.gate : found.gate;
            const Polynomial argument = isTanh ? (x + x * x * x * 0.044715L) * std::sqrt(2 / std::numbers::pi)
                                               : x * (1 / std::numbers::sqrt2);
            // Both gates are odd, and TensorFlow writes erfc(-x) with two signs.
            for (const Number sign : {1, -1}) {
                if (!f.math.isNear(found.argument, argument * sign) ||
                    !f.math.isNear(found.root, x * (odd * sign + 1) * 0.5))
                    continue;
                if (!isTanh) return f.replaceBy("Gelu", {f.at.name(found.tensor)});
                return f.replaceBy("Gelu", {f.at.name(found.tensor)}, {textAttribute("approximate", "tanh")});
            }
        }
    }
    return false;
}

bool fuseHardSwish(Fuser& f) {
    for (const IndexedNode* gate : f.feedingNodes({"HardSigmoid", "Clip"})) {
        const std::optional<Ramp> ramp = rampOf(f, *gate);
        if (!ramp) continue;
        for (const Gated& found : readGated(f, gate->output(0), ramp->input)) {
            const Polynomial share = (found.argument * ramp->slope + ramp->offset) * (1 / ramp->height);
            if (f.math.isNear(share, found.x * (1.0L / 6) + 0.5) &&
                f.math.isNear(found.root * ramp->height, found.x * found.gate))
                return f.replaceBy("HardSwish", {f.at.name(found.tensor)});
        }
    }
    return false;
}

bool fuseSwish(Fuser& f) {
    constexpr int64_t kLastRunnableSwishOpset = 24;
    for (const IndexedNode* gate : f.feedingNodes({"Sigmoid"})) {
        for (const Gated& found : readGated(f, gate->output(0), gate->input(0))) {
            const auto argument = found.argument.asMultiple();
            if (!argument || argument->tensor != found.tensor ||
                !f.math.isNear(found.root, found.x * found.gate))
                continue;
            if (f.at.index().standardOpset(f.at.entry().scope) > kLastRunnableSwishOpset)
                return f.leave(*gate, "ONNX Runtime has a Swish at opset 24 only");
            const Attribute alpha = realAttribute("alpha", static_cast<float>(argument->factor));
            return f.replaceBy("Swish", {f.at.name(found.tensor)}, {alpha});
        }
    }
    return false;
}

bool fuseMish(Fuser& f) {
    for (const IndexedNode* gate : f.feedingNodes({"Tanh"})) {
        const ValueRef argument = softplusArgument(f, gate->input(0));
        if (argument == kNone) continue;
        for (const Gated& found : readGated(f, gate->output(0), argument)) {
            if (f.math.isNear(found.argument, found.x) && f.math.isNear(found.root, found.x * found.gate))
                return f.replaceBy("Mish", {f.at.name(found.tensor)});
        }
    }
    return false;
}

}  // namespace scalpel
