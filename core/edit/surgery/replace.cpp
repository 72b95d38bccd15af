#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/node_address.h"
#include "core/edit/surgery/new_node.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/stored_types.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

struct NodeReplacement : NewNode {
    std::vector<NodeRef> nodes;
};

// The results that the new node takes over, slot by slot. kNone is a slot that nothing reads.
std::vector<ValueRef> resultSlots(const ModelIndex& index, std::span<const NodeRef> nodes,
                                  const std::vector<ValueRef>& read, const Node& node) {
    const NodeRef producer = index.value(read.front()).producer;
    const IndexedNode& old = index.node(producer);
    const auto isOfOld = [&](ValueRef result) { return index.value(result).producer == producer; };
    const bool isSameOperator = old.node->op == node.op && old.node->isStandard() == node.isStandard();
    const auto info = lookUpOperator(node, index.opsets(old.scope));
    const auto oldInfo = lookUpOperator(*old.node, index.opsets(old.scope));
    const size_t lastSlot = std::ranges::find(old.outputs, read.back()) - old.outputs.begin();
    // LSTM and GRU both have Y_h.
    const bool isKindred = info->output(lastSlot) && oldInfo->output(lastSlot) &&
                           info->output(lastSlot)->name == oldInfo->output(lastSlot)->name;
    const bool standsForOld =
        nodes.size() == 1 || (std::ranges::all_of(read, isOfOld) && (isSameOperator || isKindred));
    if (!standsForOld) return read;

    std::vector<ValueRef> slots(std::from_range, old.outputs);
    for (ValueRef& slot : slots) {
        if (!std::ranges::contains(read, slot)) slot = kNone;
    }
    // The number of a Split's results says how it splits.
    const bool countMatters = isSameOperator && !info->outputs.empty() && info->outputs.back().isVariadic;
    while (!countMatters && !slots.empty() && slots.back() == kNone) slots.pop_back();
    // An operator with fewer results, as ArgMax in the place of TopK, gives those that are read.
    const bool hasRoom = info->since == 0 || info->output(slots.size() - 1);
    return hasRoom && !slots.empty() ? slots : read;
}

void replaceNodes(Draft& draft, const NodeReplacement& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const std::vector<NodeRef>& nodes = settings.nodes;
    const ScopeRef scope = index.node(nodes.front()).scope;
    const Boundary boundary = boundaryOf(index, nodes);
    if (boundary.outputs.empty()) fail("{} has no result.", describeNodes(index, nodes));
    StringList usualInputs;
    for (const ValueRef input : boundary.inputs)
        usualInputs.emplace_back(input == kNone ? "-" : index.value(input).name);

    Node node = makeNode(draft, scope, settings);
    for (const ValueRef input : connectInputs(draft, scope, node, settings.inputs.value_or(usualInputs))) {
        if (std::ranges::contains(nodes, index.value(input).producer))
            fail("{} is made by a node that is replaced.", quote(index.value(input).name));
    }
    for (const NodeRef old : nodes) forgetResultTypes(draft, old);
    for (const ValueRef output : resultSlots(index, nodes, boundary.outputs, node)) {
        if (output == kNone) {
            node.outputs.push_back(draft.freshName(formatted("{}_{}", node.name, node.outputs.size())));
            continue;
        }
        const std::string& name = node.outputs.emplace_back(index.value(output).name);
        // Nothing else could tell what a custom operator gives.
        const Type type = draft.shapes().type(output);
        if (!node.isStandard() && type.isKnown() && !index.value(output).isOutput &&
            !index.scope(scope).function)
            draft.graph(scope).valueInfos.push_back({name, type});
    }
    // PyTorch's newer exporter tells a node's layer in its metadata.
    if (const Node& last = *index.node(nodes.back()).node; last.other.contains("pkg.torch.onnx.name_scopes"))
        node.other = last.other;
    addRequiredOutputs(draft, scope, node);
    draft.title = formatted("Replace {} by {}", describeNodes(index, nodes), printable(node.op));
    draft.report.notes.push_back(
        formatted("Replaced {} by {}.", describeNodes(index, nodes), describe(node)));
    const bool isStandard = node.isStandard();
    splice(draft, nodes, {{std::move(node)}});
    restoreOrder(draft, index);
    removeOrphans(draft, index);
    if (isStandard) refreshStoredTypes(draft, *before);
}

}  // namespace

EditKind replaceEdit() {
    Declaration<NodeReplacement> replace({.id = "replace",
                                          .title = "Replace by an operator",
                                          .help = "Put one new node in the place of some"});
    replace.nodes(&NodeReplacement::nodes,
                  {.key = "nodes", .help = "The nodes, each by one of its results", .isRequired = true});
    return withNewNode(replace)
        .menu({.section = Section::Changes,
               .text = "&Replace by an operator…",
               .needs = Needs::Nodes,
               .selects = "nodes",
               .keys = "R",
               .hasOwnForm = true})
        .appliedBy(replaceNodes);
}

}  // namespace scalpel
