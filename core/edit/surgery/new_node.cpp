#include "core/edit/surgery/new_node.h"

#include <algorithm>
#include <set>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/edit/surgery/literals.h"
#include "core/model/address.h"
#include "core/model/reach.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/splice.h"
#include "core/rewrite/stored_types.h"
#include "core/rewrite/unused.h"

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

Node makeNode(Draft& draft, ScopeRef scope, const Arguments& arguments) {
    const std::span<const Opset> opsets = draft.index().opsets(scope);
    Node node{.op = arguments.required("op"), .domain = arguments.word("domain")};
    const auto info = lookUpOperator(node, opsets);
    if (node.isStandard() && info->since == 0) {
        const std::vector<Node> known = listOperators(opsets);
        std::vector<std::string_view> names(known.size());
        std::ranges::transform(known, names.begin(), &Node::op);
        fail("Opset {} has no operator {}. A custom one needs a domain.{}",
             draft.index().standardOpset(scope), quote(node.op), suggestNearest(node.op, names));
    }
    setAttributes(node, opsets, arguments.words("attributes"));
    for (const AttributeInfo& formal : info->attributes) {
        if (formal.isRequired && !node.attribute(formal.name))
            fail("{} needs the attribute {}.", node.op, quote(formal.name));
    }
    importDomain(draft, scope, node.domain);
    node.name = draft.freshName(node.op);
    return node;
}

// "-" leaves an optional input out. Returns the tensors that were there before.
std::vector<ValueRef> connect(Draft& draft, ScopeRef scope, Node& node, const StringList& words) {
    const ModelIndex& index = draft.index();
    std::vector<ValueRef> read;
    for (const std::string& word : words) {
        const bool isTensor = word != "-" && !word.empty() && !isLiteral(index, word);
        node.inputs.emplace_back(
            isTensor ? index.value(read.emplace_back(requireVisible(index, scope, word))).name : "");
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

    std::vector<ValueRef> slots = old.outputs;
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

}  // namespace

Boundary boundaryOf(const ModelIndex& index, std::span<const NodeRef> nodes) {
    const std::set<NodeRef> members(nodes.begin(), nodes.end());
    Boundary boundary;
    const auto addIfOuter = [&](ValueRef input) {
        const bool isOuter = input != kNone && !members.contains(index.value(input).producer);
        // The constants of a pattern, such as GELU's, are a part of it.
        if (isOuter && !index.constant(input) && !std::ranges::contains(boundary.inputs, input))
            boundary.inputs.push_back(input);
    };
    if (nodes.size() == 1) boundary.inputs = index.node(nodes.front()).inputs;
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

void insertNode(Draft& draft, const Arguments& arguments) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const ValueRef tensor = requireValue(index, arguments.required("tensor"));
    const Value& value = index.value(tensor);
    std::vector<Use> uses = value.uses;
    ScopeRef scope = value.scope;
    const bool takesAll = !arguments.has("readers");
    if (!takesAll) {
        const std::vector<NodeRef> readers = requireNodes(index, arguments.words("readers"));
        std::erase_if(uses, [&](const Use& use) { return !std::ranges::contains(readers, use.reader); });
        if (uses.empty()) fail("{} does not read {}.", describeNodes(index, readers), quote(value.name));
        scope = index.node(readers.front()).scope;
    }
    Node node = makeNode(draft, scope, arguments);
    const std::string name(value.name);
    const std::vector<ValueRef> read =
        connect(draft, scope, node, arguments.has("inputs") ? arguments.words("inputs") : StringList{name});

    const bool coversOutput = takesAll && value.isOutput && value.producer != kNone;
    const Gap gap = coversOutput ? openGapAfterProducer(draft, tensor, name + "_before_" + lowercase(node.op))
                                 : openGapBefore(draft, tensor, uses, name + "_" + lowercase(node.op));
    std::ranges::replace(node.inputs, name, gap.source);
    node.outputs = {gap.result};
    addRequiredOutputs(draft, scope, node);
    draft.title = formatted("Insert {} after {}", printable(node.op), quote(name));
    draft.report.notes.push_back(formatted("Inserted {} after {}.", describe(node), quote(name)));
    const bool isStandard = node.isStandard();
    Builder(draft, afterDefinitions(index, scope, read)).add(std::move(node));
    restoreOrder(draft, index);
    // After a custom operator, the declarations are all that is known.
    if (isStandard) refreshStoredTypes(draft, *before);
}

void replaceNodes(Draft& draft, const Arguments& arguments) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const std::vector<NodeRef> nodes = requireNodes(index, arguments.words("nodes"));
    const ScopeRef scope = index.node(nodes.front()).scope;
    const Boundary boundary = boundaryOf(index, nodes);
    if (boundary.outputs.empty()) fail("{} has no result.", describeNodes(index, nodes));
    StringList inputs = arguments.words("inputs");
    for (const ValueRef input : arguments.has("inputs") ? std::span<const ValueRef>() : boundary.inputs)
        inputs.emplace_back(input == kNone ? "-" : index.value(input).name);

    Node node = makeNode(draft, scope, arguments);
    for (const ValueRef input : connect(draft, scope, node, inputs)) {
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

void editAttributes(Draft& draft, const Arguments& arguments) {
    const NodeRef ref = requireNode(draft.index(), arguments.required("node"));
    const IndexedNode& entry = draft.index().node(ref);
    if (arguments.words("set").empty() && arguments.words("remove").empty()) return;
    Node& node = draft.node(ref);
    for (const std::string& name : arguments.words("remove")) {
        if (!node.attribute(name)) fail("{} has no attribute {}.", describe(node), quote(name));
        node.erase(name);
    }
    setAttributes(node, draft.index().opsets(entry.scope), arguments.words("set"));
    draft.title = "Edit " + describe(node);
    draft.report.notes.push_back(formatted("Changed the attributes of {}.", describe(node)));
}

}  // namespace scalpel
