#include "core/analysis/isolated_node.h"

#include "core/io/storage_plan.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

TensorPtr smallConstant(const Shapes& shapes, ValueRef value) {
    const Fact& fact = shapes.fact(value);
    if (fact.isAssumed || !fact.followedCount()) return nullptr;
    // No schema looks into a matrix of weights, and with it every layer would be another question.
    if (isFloat(fact.element) && fact.dims->size() > 1) return nullptr;
    if (fact.constant && fact.constant->isReadable() && fact.constant->data)
        return withData({}, fact.element, fact.constant->dims, rawData(*fact.constant));
    const auto values = fact.staticValues();
    return values && fact.element == ElementType::Int64
               ? makeTensor(fact.element, fact.staticDims().value_or(Integers()),
                            std::vector<Number>(values->begin(), values->end()))
               : nullptr;
}

std::string isolatedInput(size_t slot) {
    return formatted("input {}", slot);
}

std::string isolatedOutput(size_t slot) {
    return formatted("output {}", slot);
}

}  // namespace

Model isolateNode(const Shapes& shapes, NodeRef ref) {
    const IndexedNode& entry = shapes.index->node(ref);
    auto graph = std::make_shared<Graph>(Graph{.name = "node"});
    Node node{.op = entry.node->op,
              .attributes = entry.node->attributes,
              .domain = entry.node->isStandard() ? "" : entry.node->domain};
    for (const ValueRef input : entry.inputs) {
        const std::string& name =
            node.inputs.emplace_back(input == kNone ? "" : isolatedInput(node.inputs.size()));
        if (input == kNone) continue;
        if (const TensorPtr constant = smallConstant(shapes, input)) {
            graph->initializers.push_back(withName(constant, name));
        } else {
            graph->inputs.push_back({name, shapes.type(input)});
        }
    }
    for (const ValueRef output : entry.outputs) {
        const std::string& name =
            node.outputs.emplace_back(output == kNone ? "" : isolatedOutput(node.outputs.size()));
        if (output != kNone) graph->outputs.push_back({name, shapes.type(output)});
    }
    graph->nodes.push_back(std::make_shared<Node>(std::move(node)));
    constexpr int64_t kIrVersion = 10;
    const std::span<const Opset> opsets = shapes.index->opsets(entry.scope);
    Model model{.irVersion = kIrVersion,
                .opsets = {{"", std::max<int64_t>(opsetVersion(opsets, ""), 1)}},
                .graph = graph};
    if (!entry.node->isStandard())
        model.opsets.push_back({entry.node->domain, opsetVersion(opsets, entry.node->domain)});
    return withInlineData(model);
}

}  // namespace scalpel
