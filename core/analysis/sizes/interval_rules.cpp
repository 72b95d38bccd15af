#include "core/analysis/sizes/interval_rules.h"

#include <algorithm>
#include <map>
#include <numbers>
#include <ranges>
#include <set>

#include "core/analysis/shapes/dim_rules.h"
#include "core/analysis/shapes/movement.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

using OpSet = std::set<std::string_view>;
using MaybeInterval = std::optional<Interval>;

// Their results lie in a fixed range, whatever comes in.
MaybeInterval fixedRange(std::string_view op, size_t output) {
    static const std::map<std::string_view, Interval> kRanges = {{"Sigmoid", {0, 1}},
                                                                 {"HardSigmoid", {0, 1}},
                                                                 {"Softmax", {0, 1}},
                                                                 {"Hardmax", {0, 1}},
                                                                 {"Tanh", {-1, 1}},
                                                                 {"Sin", {-1, 1}},
                                                                 {"Cos", {-1, 1}},
                                                                 {"Erf", {-1, 1}},
                                                                 {"Sign", {-1, 1}},
                                                                 {"Softsign", {-1, 1}},
                                                                 {"LpNormalization", {-1, 1}},
                                                                 {"Atan", {-2, 2}},
                                                                 {"Asin", {-2, 2}},
                                                                 {"Acos", {0, std::numbers::pi}},
                                                                 {"Bernoulli", {0, 1}},
                                                                 {"ArgMax", {0, kLarge}},
                                                                 {"ArgMin", {0, kLarge}},
                                                                 {"NonZero", {0, kLarge}},
                                                                 {"NonMaxSuppression", {0, kLarge}},
                                                                 {"Multinomial", {0, kLarge}}};
    if (output > 0 && (op == "TopK" || op == "Unique" || op == "MaxPool")) return Interval{0, kLarge};
    const auto found = kRanges.find(op);
    return found == kRanges.end() ? MaybeInterval() : found->second;
}

// The inputs whose values an operator picks from or averages. Empty for other operators.
std::vector<size_t> selectedInputs(const Operands& in) {
    static const OpSet kFromFirst = {"AveragePool",
                                     "Compress",
                                     "ConcatFromSequence",
                                     "DepthToSpace",
                                     "Dropout",
                                     "Expand",
                                     "Flatten",
                                     "Gather",
                                     "GatherElements",
                                     "GatherND",
                                     "GlobalAveragePool",
                                     "GlobalMaxPool",
                                     "Identity",
                                     "MaxPool",
                                     "Optional",
                                     "OptionalGetElement",
                                     "ReduceMax",
                                     "ReduceMean",
                                     "ReduceMin",
                                     "Reshape",
                                     "ReverseSequence",
                                     "SequenceAt",
                                     "SequenceErase",
                                     "Slice",
                                     "SpaceToDepth",
                                     "Split",
                                     "SplitToSequence",
                                     "Squeeze",
                                     "Tile",
                                     "TopK",
                                     "Transpose",
                                     "Unique",
                                     "Unsqueeze",
                                     "Upsample",
                                     "Resize"};
    const std::string& op = in.node.op;
    if (kFromFirst.contains(op)) return {0};
    if (op == "SequenceInsert" || op == "Range") return {0, 1};
    if (op == "OneHot") return {2};
    if (op == "Pad" || (op.starts_with("Scatter") && in.node.text("reduction", "none") == "none"))
        return {0, 2};
    std::vector<size_t> all;
    if (op == "Concat" || op == "SequenceConstruct")
        all.assign_range(std::views::iota(size_t{0}, in.facts.size()));
    return all;
}

// Exporters pass the type's extremes to Min, Max and Clip to mean "no limit".
Interval asLimit(const Interval& x, ElementType element) {
    if (x.isRunTime() || !isNoCap(std::abs(x.low), element) || x.low != x.high) return x;
    return {x.low * kUncapped, x.low * kUncapped};
}

Interval cast(const Interval& x, ElementType to) {
    if (!isInteger(to)) return x;
    const Interval whole{std::trunc(x.low), std::trunc(x.high), x.trail};
    const Interval all = anyValue(to, x.trail);
    return whole.low >= all.low && whole.high <= all.high ? whole : settle(all);
}

Interval quotient(const Interval& a, const Interval& b, ElementType element) {
    if (!isInteger(element)) return product(a, reciprocal(b));
    const bool excludesZero = b.low > 0 || b.high < 0;
    const Interval inverse = excludesZero ? reciprocal(b) : Interval{b.low == 0 ? 0.0 : -1.0, 1, b.trail};
    const Interval real = product(a, inverse);
    return {std::floor(real.low), std::ceil(real.high), real.trail};
}

Interval remainder(const Node& node, const Interval& a, const Interval& b) {
    const Interval& signGiver = node.integer("fmod", 0) != 0 ? a : b;
    double largest = absolute(b).high;
    if (&signGiver == &a || (a.low >= 0 && b.low >= 0)) largest = std::min(largest, absolute(a).high);
    return {signGiver.low >= 0 ? 0 : -largest, signGiver.high <= 0 ? 0 : largest, blame(b, a)};
}

MaybeInterval power(const Interval& base, const Interval& exponent) {
    const Trail trail = blame(base, exponent);
    if (base.low > 0 && base.high < kLarge && exponent.high < kLarge) {
        const auto [low, high] =
            std::minmax({std::pow(base.low, exponent.low), std::pow(base.low, exponent.high),
                         std::pow(base.high, exponent.low), std::pow(base.high, exponent.high)});
        return Interval{low, high, trail};
    }
    if (exponent.low < 0 || exponent.high >= kLarge) return std::nullopt;
    const double largest =
        base.isOpen() ? kUncapped
                      : std::min(kLarge, std::pow(std::max(1.0, absolute(base).high), exponent.high));
    const bool isEven = exponent.low == exponent.high && std::fmod(exponent.low, 2) == 0;
    return Interval{base.low >= 0 || isEven ? 0 : -largest, largest, trail};
}

MaybeInterval unary(const Node& node, const Interval& x, ElementType element) {
    const std::string& op = node.op;
    const auto rising = [&](double (*f)(double)) { return Interval{f(x.low), f(x.high), x.trail}; };
    if (op == "Cast" || op == "CastLike") return cast(x, element);
    if (op == "Neg") return negated(x);
    if (op == "Abs") return absolute(x);
    if (op == "Reciprocal") return reciprocal(x);
    if (op == "Relu") return greater(x, {0, 0});
    if (op == "Floor") return rising(std::floor);
    if (op == "Ceil") return rising(std::ceil);
    if (op == "Round") return rising(std::nearbyint);
    if (op == "Exp") return rising(std::exp);
    if (op == "Log") return rising(std::log);
    if (op == "Sqrt") return rising([](double v) { return std::sqrt(std::max(v, 0.0)); });
    if (op == "Softplus") return Interval{0, std::max(x.high, 0.0) + 1, x.trail};
    if (op == "LeakyRelu")
        return hull(greater(x, {0, 0}),
                    product(lesser(x, {0, 0}), {node.real("alpha", 0.01F), node.real("alpha", 0.01F)}));
    if (op == "Gelu" || op == "HardSwish" || op == "Mish")
        return Interval{-1, std::max(x.high, 0.0), x.trail};
    return std::nullopt;
}

MaybeInterval binary(const Node& node, std::string_view op, const Interval& a, const Interval& b,
                     ElementType element) {
    if (op == "Add" || op == "Sum") return sum(a, b);
    if (op == "Sub") return sum(a, negated(b));
    if (op == "Mul") return product(a, b);
    if (op == "Div") return quotient(a, b, element);
    if (op == "Mod") return remainder(node, a, b);
    if (op == "Pow") return power(a, b);
    if (op == "Min") return lesser(asLimit(a, element), asLimit(b, element));
    if (op == "Max") return greater(asLimit(a, element), asLimit(b, element));
    if (op == "Mean") return hull(a, b);
    if (op == "BitwiseAnd" && (a.low >= 0 || b.low >= 0)) {
        return Interval{0, std::min(a.low >= 0 ? a.high : kUncapped, b.low >= 0 ? b.high : kUncapped),
                        blame(a, b)};
    }
    return std::nullopt;
}

class Rules {
public:
    Rules(const IntervalOperands& operands, size_t output, const Fact& result)
        : in_(operands.in),
          intervals_(operands.intervals),
          op_(operands.op),
          output_(output),
          result_(result) {}

    Intervals infer() const {
        const Interval anything = settle(anyValue(result_.element, inputTrail()));
        if (!in_.node.isStandard() || result_.element == ElementType::Bool) return {anything};
        if (op_ == "Shape" || op_ == "Size" || op_ == "SequenceLength") return {{0, kLarge}};
        if (op_ == "SequenceEmpty") return {{0, 0}};
        if (op_ == "EyeLike") return {{0, 1}};
        if (op_ == "Constant" || op_ == "ConstantOfShape") return filled();
        if (const auto range = fixedRange(op_, output_)) return {{range->low, range->high, anything.trail}};
        if (op_ == "ReduceSum" || op_ == "CumSum" || op_ == "ReduceProd")
            return {accumulated().value_or(anything)};
        if (const std::vector<size_t> slots = selectedInputs(in_); !slots.empty()) return selected(slots);
        return elementwise(anything);
    }

private:
    bool has(size_t slot) const { return slot < intervals_.size() && intervals_[slot]; }
    Interval whole(size_t slot) const { return has(slot) ? hull(*intervals_[slot]) : Interval{0, 0}; }

    Interval element(size_t slot, size_t index) const {
        const bool isDetailed =
            has(slot) && std::ssize(*intervals_[slot]) == in_.facts[slot]->followedCount();
        return isDetailed ? (*intervals_[slot])[index] : whole(slot);
    }

    Trail inputTrail() const {
        Interval worst;
        for (size_t slot = 0; slot < intervals_.size(); ++slot) {
            const Interval x = whole(slot);
            if (blame(worst, x) != worst.trail) worst = x;
        }
        return worst.trail;
    }

    Intervals filled() const {
        const Attribute* fill = in_.node.attribute("value");
        const TensorPtr tensor = op_ == "Constant" ? constantValue(in_.node) : fill ? fill->tensor : nullptr;
        if (tensor) return constantIntervals(*tensor);
        return {op_ == "Constant" || fill ? Interval() : Interval{0, 0}};
    }

    MaybeInterval accumulated() const {
        const Interval x = whole(0);
        const auto count = in_.has(0) ? in_.facts[0]->staticDims().and_then(elementCount) : std::nullopt;
        const Interval terms{0, count ? static_cast<double>(*count) : kLarge};
        if (op_ != "ReduceProd") return product(x, terms);
        return count || absolute(x).high <= 1 ? power(x, {0, std::min(terms.high, kLarge / 2)})
                                              : std::nullopt;
    }

    Intervals selected(const std::vector<size_t>& slots) const {
        const bool isBound = !in_.node.refersToCaller();
        const auto origins = isBound ? attemptTrace() : std::nullopt;
        Intervals result;
        if (origins && !origins->empty()) {
            for (const auto [slot, index] : *origins) result.push_back(element(slot, index));
            return result;
        }
        for (const size_t slot : slots) result.push_back(whole(slot));
        Interval all = hull(result);
        // What is picked from a table by run-time indices is run-time data.
        if (!all.isRunTime() && op_.starts_with("Gather")) all.trail = inputTrail();
        return {all};
    }

    std::optional<std::vector<Origin>> attemptTrace() const {
        try {
            return traceMovement(in_, output_, result_);
        } catch (const std::overflow_error&) {
            return std::nullopt;
        }
    }

    MaybeInterval combine(const Intervals& x) const {
        const Node& node = in_.node;
        if (node.op == "Where" && x.size() == 3) {
            if (op_ != "Where") return binary(node, op_, x[1], x[2], result_.element);
            if (x[0].low == x[0].high) return x[0].low != 0 ? x[1] : x[2];
            const Interval either = hull(x[1], x[2]);
            return Interval{either.low, either.high, either.isRunTime() ? either.trail : x[0].trail};
        }
        if (op_ == "Clip") {
            const auto limit = [&](size_t slot, std::string_view attribute, float fallback) {
                const double given = node.real(attribute, fallback);
                return asLimit(has(slot) ? x[slot] : Interval{given, given}, result_.element);
            };
            return lesser(greater(x[0], limit(1, "min", -INFINITY)), limit(2, "max", INFINITY));
        }
        if (x.size() == 1 && isBroadcasting(op_)) return x[0];
        if (x.size() == 1 || op_ == "CastLike") return unary(node, x[0], result_.element);
        MaybeInterval result = x[0];
        for (size_t i = 1; result && i < x.size(); ++i)
            result = binary(node, op_, *result, x[i], result_.element);
        return result;
    }

    Intervals elementwise(const Interval& anything) const {
        if (intervals_.empty()) return {anything};
        const bool isDetailed =
            std::ranges::any_of(intervals_, [](const Intervals* x) { return x && x->size() > 1; });
        std::vector<Intervals> arguments(
            isDetailed ? std::max<int64_t>(result_.followedCount().value_or(1), 1) : 1);
        for (size_t slot = 0; slot < intervals_.size(); ++slot) {
            const auto sources =
                arguments.size() > 1 && has(slot) ? traceBroadcast(*in_.facts[slot], result_) : std::nullopt;
            for (size_t i = 0; i < arguments.size(); ++i) {
                arguments[i].push_back(sources ? element(slot, (*sources)[i]) : whole(slot));
            }
        }
        Intervals result;
        for (const Intervals& x : arguments) result.push_back(settle(combine(x).value_or(anything)));
        return result;
    }

    const Operands& in_;
    std::span<const Intervals* const> intervals_;
    std::string_view op_;
    size_t output_;
    const Fact& result_;
};

}  // namespace

Intervals inferIntervals(const IntervalOperands& operands, size_t output, const Fact& result) {
    return Rules(operands, output, result).infer();
}

Intervals constantIntervals(const Tensor& tensor) {
    const auto numbers = readNumbers(tensor, kMostFollowedElements);
    if (!numbers || numbers->empty()) return {numbers ? Interval{0, 0} : Interval()};
    Intervals result;
    for (const Number number : *numbers)
        result.push_back(settle({static_cast<double>(number), static_cast<double>(number)}));
    return result;
}

Interval anyValue(ElementType element, Trail trail) {
    const ElementTraits& type = traits(element);
    if (type.bits > 0 && type.bits <= 8) {
        return {static_cast<double>(lowestValue(element)), static_cast<double>(type.largest), trail};
    }
    return {type.kind == NumberKind::Unsigned ? 0 : -kUncapped, kUncapped, trail};
}

bool isNoCap(long double limit, ElementType element) {
    constexpr long double kNearInt64Max = 9e18L;
    return limit >= kNearInt64Max || (traits(element).bits > 8 && limit >= traits(element).largest);
}

}  // namespace scalpel
