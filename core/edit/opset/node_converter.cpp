#include "core/edit/opset/node_converter.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/analysis/isolated_node.h"
#include "core/edit/constants.h"
#include "core/edit/opset/corrections.h"
#include "core/io/encode.h"
#include "core/model/renaming.h"

namespace scalpel {
void NodeConverter::convert(NodeRef ref) {
    const IndexedNode& entry = draft_.index().node(ref);
    const Node& node = *entry.node;
    const auto from = lookUpOperator(node, draft_.index().opsets(entry.scope));
    const auto to = lookUpOperator(node, std::array{Opset{"", target_}});
    if (!node.isStandard() || from->since == 0 || from->since == to->since) return;
    if (to->since == 0) fail("opset {} has no such operator", target_);
    if (node.is("Constant")) {
        // Older opsets know only tensors.
        const TensorPtr value = constantValue(node);
        if (value && !std::ranges::contains(to->attributes, node.attributes[0].name, &AttributeInfo::name))
            draft_.node(ref).attributes = {tensorAttribute("value", value)};
        return;
    }
    if (!entry.bodies.empty() || node.refersToCaller()) {
        const auto isStillKnown = [&](const Attribute& a) {
            return std::ranges::contains(to->attributes, a.name, &AttributeInfo::name);
        };
        if (from->inputs.size() == to->inputs.size() && std::ranges::all_of(node.attributes, isStillKnown) &&
            !changesMeaning(node, from->since, to->since))
            return;
        fail("its form differs there, and it has a subgraph or an attribute from its function's caller");
    }
    const Model question = isolateNode(draft_.shapes(), ref);
    if (node.is("Resize") && from->since == 10 && target_ > 10 && node.text("mode", "nearest") == "nearest" &&
        !std::ranges::contains(question.graph->initializers, isolatedInput(1), &Tensor::name)) {
        assumedToEnlarge.push_back(describe(node));
    }
    const auto [answer, isNew] = answers_.try_emplace(encodeModel(question).flatten());
    if (isNew)
        answer->second = attempt([&] {
            return convertCorrectly(question, target_, draft_.snapshot()->workers(), draft_.progress());
        });
    splice(ref, *orThrow(answer->second));
}

void NodeConverter::splice(NodeRef ref, const Graph& converted) {
    const Node& original = *draft_.index().node(ref).node;
    Renames renames;
    for (size_t slot = 0; slot < original.inputs.size(); ++slot)
        renames[isolatedInput(slot)] = original.inputs[slot];
    for (size_t slot = 0; slot < original.outputs.size(); ++slot)
        renames[isolatedOutput(slot)] = original.outputs[slot];
    const auto define = [&](const std::string& name) {
        const bool isNew = !name.empty() && !renames.contains(name);
        if (isNew) renames[name] = draft_.freshName(formatted("{}_opset{}", nodeAddress(original), target_));
        return isNew;
    };
    for (const TensorPtr& tensor : converted.initializers) {
        if (define(tensor->name)) addConstant(draft_, ref, withName(tensor, renames[tensor->name]), false);
    }
    const auto sameOp =
        std::ranges::find(converted.nodes, original.op, [](const NodePtr& node) { return node->op; });
    const Node* heir = sameOp == converted.nodes.end() ? converted.nodes.back().get() : sameOp->get();
    for (const NodePtr& source : converted.nodes) {
        std::ranges::for_each(source->outputs, define);
        Node node = renamed({source->op, source->inputs, source->outputs, source->attributes}, renames);
        if (source.get() == heir) {
            const auto encoded = [](const Attribute& attribute) {
                return encodeAttribute(attribute).flatten();
            };
            Node changed = original;
            changed.op = node.op;
            changed.inputs = node.inputs;
            changed.outputs = node.outputs;
            if (!std::ranges::is_permutation(node.attributes, original.attributes, {}, encoded, encoded))
                changed.attributes = node.attributes;
            node = changed;
        }
        draft_.insertAfter(ref, std::move(node));
    }
    draft_.remove(ref);
}

}  // namespace scalpel
