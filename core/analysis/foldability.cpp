#include "core/analysis/foldability.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr int64_t kLongestFoldedLoop = 10'000;

bool isShortLoop(const Shapes& shapes, const IndexedNode& loop) {
    const auto trips = loop.input(0) == kNone ? std::nullopt : shapes.fact(loop.input(0)).staticValues();
    return trips && trips->size() == 1 && trips->front() <= kLongestFoldedLoop;
}

std::optional<std::string> obstacleInOperator(const Shapes& shapes, const IndexedNode& entry) {
    const Node& node = *entry.node;
    if (node.op == "QuantizeLinear" || node.op == "DequantizeLinear")
        return "it carries the model's quantisation";
    if (!node.isStandard() && entry.callee == kNone) return "it is not a standard operator";
    if (isRandom(shapes, entry)) return "it is random";
    if (node.is("Loop") && !isShortLoop(shapes, entry)) return "it may loop for long";
    return std::nullopt;
}

std::optional<std::string> obstacleInside(const Shapes& shapes, const IndexedNode& outer) {
    std::vector<ScopeRef> open = outer.bodies;
    open.push_back(outer.callee);
    std::set<ScopeRef> seen = {kNone};
    while (!open.empty()) {
        const ScopeRef scope = open.back();
        open.pop_back();
        if (!seen.insert(scope).second) continue;
        for (const NodeRef node : shapes.index->scope(scope).nodes) {
            const IndexedNode& entry = shapes.index->node(node);
            const bool isUnbound =
                entry.node->refersToCaller() &&
                shapes.index->scope(scope).function == shapes.index->scope(outer.scope).function;
            if (isUnbound || obstacleInOperator(shapes, entry)) return "a node inside it never folds";
            const auto isHuge = [&](ValueRef output) {
                return output != kNone && knownBytes(shapes.fact(output)) > kLargestFoldGrowth;
            };
            if (std::ranges::any_of(entry.outputs, isHuge)) return "a tensor inside it is too large";
            open.append_range(entry.bodies);
            open.push_back(entry.callee);
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<uint64_t> knownBytes(const Fact& fact) {
    const auto dims = fact.staticDims();
    if (!dims || traits(fact.element).bits == 0) return std::nullopt;
    constexpr uint64_t kAbsurd = 1ULL << 56;
    return std::min(rawSize({.element = fact.element, .dims = *dims}).value_or(kAbsurd), kAbsurd);
}

bool isRandom(const Shapes& shapes, const IndexedNode& entry) {
    const std::string& op = entry.node->op;
    const bool mayTrain = entry.input(2) != kNone && shapes.fact(entry.input(2)).values != Exprs{0};
    return op.starts_with("Random") || op == "Bernoulli" || op == "Multinomial" ||
           (op == "Dropout" && mayTrain);
}

std::optional<std::string> obstacleToFolding(const Shapes& shapes, NodeRef node) {
    const IndexedNode& entry = shapes.index->node(node);
    if (auto obstacle = obstacleInOperator(shapes, entry)) return obstacle;
    if (!entry.bodies.empty() || entry.callee != kNone) {
        if (auto obstacle = obstacleInside(shapes, entry)) return obstacle;
    }
    if (entry.node->refersToCaller()) return "an attribute comes from the function's caller";
    if (shapes.problems.contains(node)) return "its inputs do not fit it";
    for (const ValueRef output : entry.outputs) {
        if (output != kNone &&
            (!shapes.fact(output).wrappers.empty() || traits(shapes.fact(output).element).bits == 0)) {
            return "its result is not a tensor of numbers";
        }
    }
    for (const ValueRef input : entry.inputs) {
        const TensorPtr stored = shapes.index->constant(input);
        if (stored && !stored->isReadable()) return "its weights are not available";
        if (stored && shapes.index->value(input).initializer && !shapes.index->model()->training.empty()) {
            return "the model's training may update its weights";
        }
    }
    return std::nullopt;
}

std::vector<bool> findConstants(const Shapes& shapes) {
    const ModelIndex& index = *shapes.index;
    std::vector<bool> isConstant(index.values().size());
    for (ValueRef value = 0; value < std::ssize(isConstant); ++value) {
        const Fact& fact = shapes.fact(value);
        isConstant[value] = index.storedValue(value) || fact.constant || fact.staticValues();
    }
    const auto isKnown = [&](ValueRef value) { return value == kNone || isConstant[value]; };
    for (const Scope& scope : index.scopes()) {
        for (const NodeRef ref : scope.order) {
            const IndexedNode& entry = index.node(ref);
            const bool isPlain = entry.node->isStandard() && entry.bodies.empty() && !isRandom(shapes, entry);
            if (!isPlain || !std::ranges::all_of(entry.inputs, isKnown)) continue;
            for (const ValueRef output : entry.outputs) {
                if (output != kNone) isConstant[output] = true;
            }
        }
    }
    return isConstant;
}

bool makesContainer(const Shapes& shapes, NodeRef node) {
    const IndexedNode& entry = shapes.index->node(node);
    return entry.node->isOneOf({"SequenceEmpty", "SequenceConstruct", "SplitToSequence", "SequenceInsert",
                                "SequenceErase", "Optional", "OptionalGetElement", "Identity"}) &&
           entry.output(0) != kNone && !shapes.fact(entry.output(0)).wrappers.empty() &&
           !entry.node->refersToCaller() && !shapes.problems.contains(node);
}

std::vector<bool> findNodesHidingMisfits(const Shapes& shapes) {
    const ModelIndex& index = *shapes.index;
    const auto isInSubgraph = [&](NodeRef node) {
        return index.scope(index.node(node).scope).owner != kNone;
    };
    std::vector<bool> isHiding(index.nodes().size());
    std::vector<NodeRef> open(std::from_range,
                              shapes.problems | std::views::keys | std::views::filter(isInSubgraph));
    while (!open.empty()) {
        const NodeRef node = open.back();
        open.pop_back();
        if (isHiding[node]) continue;
        isHiding[node] = true;
        const IndexedNode& entry = index.node(node);
        for (const ScopeRef body : entry.bodies) open.append_range(index.scope(body).nodes);
        for (const ValueRef input : entry.inputs) {
            const NodeRef producer = input == kNone ? kNone : index.value(input).producer;
            if (producer == kNone) continue;
            // Outside the branch, only what decides a shape or a condition matters.
            const bool decides = shapes.fact(input).values || !index.node(producer).bodies.empty();
            if (isInSubgraph(producer) || decides) open.push_back(producer);
        }
    }
    return isHiding;
}

std::string explainFolding(const Shapes& shapes, NodeRef node) {
    const ModelIndex& index = *shapes.index;
    const IndexedNode& entry = index.node(node);
    if (findNodesHidingMisfits(shapes)[node])
        return "Does not fold: it leads to a node in a subgraph that does not fit these shapes.";
    if (const auto obstacle = entry.node->is("If") ? std::nullopt : obstacleToFolding(shapes, node))
        return formatted("Never folds: {}.", *obstacle);
    if (entry.output(0) != kNone && shapes.fact(entry.output(0)).staticValues() &&
        !shapes.fact(entry.output(0)).isAssumed) {
        return "Its result is known, so it can fold.";
    }
    std::vector<ValueRef> read(std::from_range, entry.inputs);
    if (!entry.node->is("If")) read.append_range(entry.captures);
    for (const ValueRef input : read) {
        if (input == kNone || index.constant(input)) continue;
        const std::string name = quote(index.value(input).name);
        if (index.isOverridable(input))
            return formatted("Does not fold: the caller may override {}. Freeze initializers first.", name);
        return formatted("Folds only if {} is constant.", name);
    }
    return "Its inputs are constant, so it folds unless the result is too large or ONNX Runtime cannot "
           "compute it.";
}

bool hasRandomNode(const Shapes& shapes) {
    return std::ranges::any_of(shapes.index->nodes(),
                               [&](const IndexedNode& entry) { return isRandom(shapes, entry); });
}

}  // namespace scalpel
