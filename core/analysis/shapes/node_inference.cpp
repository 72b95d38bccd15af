#include "core/analysis/shapes/node_inference.h"

#include <algorithm>

#include "core/analysis/shapes/dim_rules.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr int64_t kMostNamedValues = 16;

// Rules throw on overflow and on invalid nodes. Either way the answer is "unknown".
template <class Rule>
auto tryRule(const Rule& rule) -> decltype(rule()) {
    return attempt(rule).value_or(decltype(rule())());
}

std::optional<MaybeExprs> libraryDims(const Type& type, const Exprs& symbols) {
    if (!type.shape) return std::nullopt;
    MaybeExprs dims;
    for (const Dim& dim : *type.shape) {
        const auto symbol = static_cast<size_t>(parseInteger(dim.symbol).value_or(-1));
        dims.emplace_back();
        // Some of ONNX's rules read a symbol as 0, so beside symbols a 0 is left for our rules to confirm.
        if (dim.value && *dim.value >= (symbols.empty() ? 0 : 1)) dims.back() = *dim.value;
        if (symbol < symbols.size()) dims.back() = symbols[symbol];
    }
    return dims;
}

std::optional<Exprs> mergeDims(std::optional<MaybeExprs> library, const std::optional<MaybeExprs>& ours,
                               const std::string& id) {
    if (!library) library = ours;
    if (!library) return std::nullopt;
    const bool agreeOnRank = ours && ours->size() == library->size();
    Exprs dims;
    for (size_t axis = 0; axis < library->size(); ++axis) {
        std::optional<Expr> dim = (*library)[axis];
        const std::optional<Expr> own = agreeOnRank ? (*ours)[axis] : std::nullopt;
        // Our rules follow ONNX Runtime. Where ONNX has another number, runtimes may give either.
        const bool isDisputed = own && own->number() && dim && dim->number() && own != dim;
        if (own && !(dim && dim->number())) dim = own;
        if (isDisputed) dim.reset();
        const bool isUsable = dim && dim->number().value_or(0) >= 0;
        dims.push_back(isUsable ? dim->asSize() : Expr::unknownSize(formatted("{}.{}", id, axis)));
    }
    return dims;
}

void setValues(Fact& fact, const MaybeExprs& values, const std::string& id) {
    if (std::ssize(values) != fact.followedCount()) return nameUnknownValues(fact, id);
    // A float that is not known may be a fraction.
    if (isFloat(fact.element) && std::ranges::contains(values, std::optional<Expr>())) return;
    Exprs& exprs = fact.values.emplace();
    for (const auto& value : values) {
        exprs.push_back(value ? *value : Expr::unknownValue(formatted("{}.{}", id, exprs.size())));
    }
}

std::optional<int64_t> fillOf(const Node& node) {
    if (!node.is("ConstantOfShape")) return std::nullopt;
    const Attribute* value = node.attribute("value");
    const auto values = value && value->tensor ? factOf(value->tensor).staticValues() : Integers{0};
    return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
}

Fact constantFact(const Node& node) {
    if (const TensorPtr tensor = constantValue(node)) return factOf(tensor);
    const Attribute* sparse = node.attribute("sparse_value");
    return sparse && sparse->sparse ? factOf(sparse->sparse->denseType(), {}) : Fact();
}

}  // namespace

void nameUnknownValues(Fact& fact, const std::string& id) {
    const int64_t count = fact.followedCount().value_or(0);
    if (isInteger(fact.element) && !fact.values && count > 0 && count <= kMostNamedValues) {
        setValues(fact, MaybeExprs(count), id);
    }
}

NodeFacts inferNode(const Operands& in, std::span<const Opset> opsets, const std::string& id,
                    OperatorTypes& types, const Progress& progress) {
    if (in.node.is("Constant")) return {std::vector(in.node.outputs.size(), constantFact(in.node))};
    if (in.node.is("Identity") && in.has(0)) return {std::vector(in.node.outputs.size(), *in.facts[0])};

    OperatorTypes::Answer answer = types.infer(in, opsets, progress);
    const bool isAssumed =
        std::ranges::any_of(in.facts, [](const FactPtr& fact) { return fact && fact->isAssumed; });
    NodeFacts result{.problem = answer.problem};
    for (const Type& type : answer.types) {
        const size_t output = result.outputs.size();
        Fact& fact = result.outputs.emplace_back(Fact{type.element, type.wrappers});
        fact.isAssumed = isAssumed;
        fact.fill = fillOf(in.node);
        fact.isEmptySequence = in.node.is("SequenceEmpty");
        if (!answer.problem.empty() || hasDisputedRank(in)) continue;
        const std::string outputId = id + "." + std::to_string(output);
        if (in.node.op.starts_with("Sequence") || !fact.wrappers.empty()) {
            // The members of a sequence may differ in size, so an unknown says nothing about two of them.
            std::ranges::replace_if(answer.symbols, &Expr::hasUnknowns, -1);
        }
        fact.dims = mergeDims(libraryDims(type, answer.symbols),
                              tryRule([&] { return inferDims(in, output); }), outputId);
        const NumberKind kind = traits(fact.element).kind;
        if (kind != NumberKind::None && kind != NumberKind::Complex && fact.followedCount()) {
            setValues(fact, tryRule([&] { return inferValues(in, output, fact); }), outputId);
        }
    }
    return result;
}

}  // namespace scalpel
