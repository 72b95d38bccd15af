#include "core/analysis/shapes/value_rules.h"

#include <algorithm>
#include <ranges>

#include "core/analysis/shapes/movement.h"

namespace scalpel {
namespace {

using MaybeExpr = std::optional<Expr>;
using Arguments = std::span<const Expr>;

// 1 or 0 if the one claim or the other can be proved.
MaybeExpr truth(bool provedTrue, bool provedFalse) {
    return provedTrue || provedFalse ? MaybeExpr(provedTrue ? 1 : 0) : std::nullopt;
}

bool isAbove(const Expr& a, const Expr& b) {
    return a.number() && b.number() ? a.number() > b.number() : isAtLeast(a, b + 1) || isAtLeast(a - 1, b);
}

MaybeExpr divide(const Expr& a, const Expr& b, bool isReal) {
    if (!isAtLeast(b, 0) || b == 0) return std::nullopt;
    if (isReal) return floorDivide(a, b) * b == a ? MaybeExpr(floorDivide(a, b)) : std::nullopt;
    // Integer division rounds towards zero.
    if (isAtLeast(a, 0)) return floorDivide(a, b).asSize();
    return isAtLeast(0, a) ? MaybeExpr(0 - floorDivide(0 - a, b)) : std::nullopt;
}

MaybeExpr cast(const Expr& x, ElementType to) {
    if (to == ElementType::Bool) return truth(isAbove(x, 0) || isAbove(0, x), x == 0);
    if (const auto number = x.number()) {
        const long double largest = isFloat(to) ? (traits(to).bits >= 32 ? 1 << 24 : 0) : traits(to).largest;
        const auto value = static_cast<long double>(*number);
        return value <= largest && value >= std::max(lowestValue(to), -largest - 1) ? MaybeExpr(x)
                                                                                    : std::nullopt;
    }
    // A dimension fits these types. A number that comes from the data need not.
    const bool fits =
        to == ElementType::Int64 || (traits(to).bits >= 32 && (!x.hasUnknowns() || isAtLeast(x, 0)));
    return fits && traits(to).kind != NumberKind::Unsigned ? MaybeExpr(x) : std::nullopt;
}

MaybeExpr unary(std::string_view op, const Expr& x, ElementType element) {
    if (op == "Cast" || op == "CastLike") return cast(x, element);
    if (op == "Floor" || op == "Ceil" || op == "Round") return x;
    if (op == "Neg") return 0 - x;
    if (op == "Abs") return maximum(x, 0 - x).asSize();
    if (op == "Relu") return maximum(x, 0);
    if (op == "Not") return truth(x == 0, x == 1);
    return std::nullopt;
}

MaybeExpr binary(const Node& node, const Expr& a, const Expr& b, ElementType element) {
    const std::string& op = node.op;
    if (op == "Add" || op == "Sum") return a + b;
    if (op == "Sub") return a - b;
    if (op == "Mul") return a * b;
    if (op == "Div") return divide(a, b, isFloat(element));
    if (op == "Min") return minimum(a, b);
    if (op == "Max") return maximum(a, b);
    if (op == "Mod" && isAtLeast(b, 1) && (node.integer("fmod", 0) == 0 || isAtLeast(a, 0)))
        return modulo(a, b);
    if (op == "Pow" && b == 2) return a * a;
    if (op == "Equal") return truth(a == b, isAbove(a, b) || isAbove(b, a));
    if (op == "Less") return truth(isAbove(b, a), isAtLeast(a, b));
    if (op == "Greater") return truth(isAbove(a, b), isAtLeast(b, a));
    if (op == "LessOrEqual") return truth(isAtLeast(b, a), isAbove(a, b));
    if (op == "GreaterOrEqual") return truth(isAtLeast(a, b), isAbove(b, a));
    if (op == "And") return truth(a == 1 && b == 1, a == 0 || b == 0);
    if (op == "Or") return truth(a == 1 || b == 1, a == 0 && b == 0);
    return std::nullopt;
}

MaybeExpr combine(const Node& node, Arguments x, ElementType element) {
    if (x.size() == 1) return unary(node.op, x[0], element);
    if (node.op == "Where" && x.size() == 3) {
        if (x[0] == 1 || x[1] == x[2]) return x[1];
        return x[0] == 0 ? MaybeExpr(x[2]) : std::nullopt;
    }
    if (node.op == "Clip") return x.size() == 3 ? minimum(maximum(x[0], x[1]), x[2]) : maximum(x[0], x[1]);
    MaybeExpr result = x[0];
    for (const Expr& next : x.subspan(1))
        result = result ? binary(node, *result, next, element) : std::nullopt;
    return result;
}

MaybeExprs elementwise(const Operands& in, const Fact& result, size_t count) {
    size_t arity = in.node.op == "CastLike" ? 1 : in.facts.size();
    while (arity > 0 && !in.has(arity - 1)) --arity;
    std::vector<Exprs> arguments(count);
    for (size_t slot = 0; slot < arity; ++slot) {
        const auto sources = in.values(slot) ? traceBroadcast(*in.facts[slot], result) : std::nullopt;
        if (!sources) return {};
        for (size_t i = 0; i < count; ++i) arguments[i].push_back(in.values(slot)->at((*sources)[i]));
    }
    MaybeExprs values;
    for (const Exprs& x : arguments) {
        MaybeExpr value = x.empty() ? std::nullopt : combine(in.node, x, result.element);
        // A number that its type cannot hold would wrap or round at run time.
        values.push_back(value && value->number() ? cast(*value, result.element) : value);
    }
    return values;
}

Expr product(const Exprs& factors) {
    return std::ranges::fold_left(factors, Expr(1), std::multiplies());
}

MaybeExprs shapeOf(const Operands& in, const Exprs& dims) {
    const auto rank = std::ssize(dims);
    const auto position = [&](int64_t index) {
        return std::clamp<int64_t>(index < 0 ? index + rank : index, 0, rank);
    };
    MaybeExprs values;
    for (int64_t axis = position(in.node.integer("start", 0)); axis < position(in.node.integer("end", rank));
         ++axis) {
        values.emplace_back(dims[axis].asSize());
    }
    return values;
}

MaybeExprs reduceAll(std::string_view op, const Exprs& values) {
    if (op == "ReduceProd") return {product(values)};
    if (op == "ReduceSum") return {std::ranges::fold_left(values, Expr(0), std::plus())};
    if (op == "ReduceMin") return {std::ranges::fold_left_first(values, minimum)};
    if (op == "ReduceMax") return {std::ranges::fold_left_first(values, maximum)};
    return {};
}

MaybeExprs moved(const Operands& in, const std::vector<Origin>& origins) {
    MaybeExprs values;
    for (const auto [slot, element] : origins) {
        values.push_back(in.values(slot) ? MaybeExpr(in.values(slot)->at(element)) : std::nullopt);
    }
    return values;
}

}  // namespace

MaybeExprs inferValues(const Operands& in, size_t output, const Fact& result) {
    const auto count = result.followedCount();
    if (!count || !in.node.isStandard()) return {};
    const std::string& op = in.node.op;
    if (op == "Shape") return in.dims(0) ? shapeOf(in, *in.dims(0)) : MaybeExprs();
    if (op == "Size") return in.dims(0) ? MaybeExprs{product(*in.dims(0)).asSize()} : MaybeExprs();
    if (result.fill) return MaybeExprs(*count, Expr(*result.fill));
    if (std::ranges::none_of(in.facts, [](const FactPtr& fact) { return fact && fact->values; })) return {};
    if (const auto origins = traceMovement(in, output, result)) return moved(in, *origins);
    if (op.starts_with("Reduce"))
        return *count == 1 && in.values(0) ? reduceAll(op, *in.values(0)) : MaybeExprs();
    if (op == "Range") {
        MaybeExprs values;
        if (!in.values(0) || !in.values(2)) return values;
        for (int64_t i = 0; i < *count; ++i)
            values.emplace_back(in.values(0)->at(0) + in.values(2)->at(0) * i);
        return values;
    }
    return elementwise(in, result, *count);
}

}  // namespace scalpel
