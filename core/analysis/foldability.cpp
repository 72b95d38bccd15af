#include "core/analysis/foldability.h"

#include <algorithm>

#include "core/base/text.h"

namespace scalpel {
namespace {

bool isRandom(const Shapes& shapes, const IndexedNode& entry) {
    const std::string& op = entry.node->op;
    const bool mayTrain = entry.input(2) != kNone && shapes.fact(entry.input(2)).values != Exprs{0};
    return op.starts_with("Random") || op == "Bernoulli" || op == "Multinomial" ||
           (op == "Dropout" && mayTrain);
}

}  // namespace

std::optional<std::string> obstacleToFolding(const Shapes& shapes, NodeRef node) {
    const IndexedNode& entry = shapes.index->node(node);
    const Node& n = *entry.node;
    if (n.op == "QuantizeLinear" || n.op == "DequantizeLinear") return "it carries the model's quantisation";
    if (entry.callee != kNone) return "it calls a function";
    if (!n.isStandard()) return "it is not a standard operator";
    if (!entry.bodies.empty()) return "it has a subgraph";
    if (isRandom(shapes, entry)) return "it is random";
    if (!std::ranges::all_of(n.attributes, &std::string::empty, &Attribute::reference))
        return "an attribute comes from the function's caller";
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

std::string explainFolding(const Shapes& shapes, NodeRef node) {
    const ModelIndex& index = *shapes.index;
    const IndexedNode& entry = index.node(node);
    if (const auto obstacle = entry.node->is("If") ? std::nullopt : obstacleToFolding(shapes, node))
        return std::format("Never folds: {}.", *obstacle);
    if (entry.output(0) != kNone && shapes.fact(entry.output(0)).staticValues() &&
        !shapes.fact(entry.output(0)).isAssumed) {
        return "Its result is known, so it can fold.";
    }
    for (const ValueRef input : entry.inputs) {
        if (input == kNone || index.constant(input)) continue;
        const std::string name = quote(index.value(input).name);
        if (index.isOverridable(input))
            return std::format("Does not fold: the caller may override {}. Freeze initializers first.", name);
        return std::format("Folds only if {} is constant.", name);
    }
    return "Its inputs are constant, so it folds unless the result is too large or ONNX Runtime cannot "
           "compute it.";
}

}  // namespace scalpel
