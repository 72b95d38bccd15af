#include "core/edit/surgery/new_node.h"

#include <algorithm>
#include <set>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/edit/surgery/literals.h"
#include "core/model/reach.h"
#include "core/rewrite/builder.h"

namespace scalpel {
namespace {

// A domain that is new to the model gets opset 1.
void importDomain(Draft& draft, ScopeRef scope, const std::string& domain) {
    const ModelIndex& index = draft.index();
    const int64_t inModel = opsetVersion(index.model()->opsets, domain);
    const Function* function = index.scope(scope).function;
    if (function && opsetVersion(function->opsets, domain) == 0)
        draft.model().functions[function - index.model()->functions.data()].opsets.push_back(
            {domain, std::max<int64_t>(inModel, 1)});
    if (inModel == 0) draft.model().opsets.push_back({domain, 1});
}

}  // namespace

Node makeNode(Draft& draft, ScopeRef scope, const NewNode& settings) {
    const std::span<const Opset> opsets = draft.index().opsets(scope);
    Node node{.op = settings.op, .domain = settings.domain};
    const auto info = lookUpOperator(node, opsets);
    if (node.isStandard() && info->since == 0) {
        const std::vector<Node> known = listOperators(opsets);
        std::vector<std::string_view> names(known.size());
        std::ranges::transform(known, names.begin(), &Node::op);
        fail("Opset {} has no operator {}. A custom one needs a domain.{}",
             draft.index().standardOpset(scope), quote(node.op), suggestNearest(node.op, names));
    }
    setAttributes(node, opsets, settings.attributes);
    for (const AttributeInfo& formal : info->attributes) {
        if (formal.isRequired && !node.attribute(formal.name))
            fail("{} needs the attribute {}.", node.op, quote(formal.name));
    }
    importDomain(draft, scope, node.domain);
    node.name = draft.freshName(node.op);
    return node;
}

std::vector<ValueRef> connectInputs(Draft& draft, ScopeRef scope, Node& node, const StringList& words) {
    const ModelIndex& index = draft.index();
    std::vector<ValueRef> read;
    for (const std::string& word : words) {
        const bool isTensor = word != "-" && !word.empty() && !isLiteral(index, word);
        if (isTensor) read.push_back(requireVisible(index, scope, word));
        node.inputs.emplace_back(isTensor ? index.value(read.back()).name : "");
    }
    const auto info = lookUpOperator(node, index.opsets(scope));
    Builder constants(draft, startOf(scope), {node.name});
    for (size_t slot = 0; slot < words.size(); ++slot) {
        if (!isLiteral(index, words[slot])) continue;
        const TensorPtr value = parseOperand(draft, scope, node, slot, words[slot]);
        node.inputs[slot] = constants.constant(value, info->inputName(slot));
    }
    while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
    for (size_t slot = 0; slot < info->inputs.size(); ++slot) {
        if (!info->inputs[slot].isOptional && (slot >= node.inputs.size() || node.inputs[slot].empty()))
            fail("{} needs its input {}.", node.op, quote(info->inputs[slot].name));
    }
    if (info->since > 0 && !node.inputs.empty() && !info->input(node.inputs.size() - 1))
        fail("{} takes {}, not {}.", node.op, counted(info->inputs.size(), "input"), node.inputs.size());
    return read;
}

void addRequiredOutputs(Draft& draft, ScopeRef scope, Node& node) {
    const auto info = lookUpOperator(node, draft.index().opsets(scope));
    if (info->since > 0 && !info->output(node.outputs.size() - 1))
        fail("{} has {}, and {} are needed.", node.op, counted(info->outputs.size(), "result"),
             node.outputs.size());
    while (node.outputs.size() < info->outputs.size() && !info->outputs[node.outputs.size()].isOptional)
        node.outputs.push_back(draft.freshName(node.name + "_" + info->outputs[node.outputs.size()].name));
}

Boundary boundaryOf(const ModelIndex& index, std::span<const NodeRef> nodes) {
    const std::set<NodeRef> members(nodes.begin(), nodes.end());
    Boundary boundary;
    const auto addIfOuter = [&](ValueRef input) {
        const bool isOuter = input != kNone && !members.contains(index.value(input).producer);
        // The constants of a pattern, such as GELU's, are a part of it.
        if (isOuter && !index.constant(input) && !std::ranges::contains(boundary.inputs, input))
            boundary.inputs.push_back(input);
    };
    if (nodes.size() == 1) boundary.inputs.assign_range(index.node(nodes.front()).inputs);
    for (const NodeRef node : nodes) {
        std::ranges::for_each(index.node(node).inputs, addIfOuter);
        std::ranges::for_each(index.node(node).captures, addIfOuter);
        for (const ValueRef output : index.node(node).outputs) {
            const auto isOuter = [&](const Use& use) {
                return !members.contains(readerInScope(index, output, use));
            };
            if (output != kNone &&
                (index.value(output).isOutput || std::ranges::any_of(index.value(output).uses, isOuter)))
                boundary.outputs.push_back(output);
        }
    }
    if (boundary.outputs.empty() && index.node(nodes.back()).output(0) != kNone)
        boundary.outputs = {index.node(nodes.back()).output(0)};
    return boundary;
}

}  // namespace scalpel
