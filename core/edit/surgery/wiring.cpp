#include "core/edit/surgery/wiring.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

void requireSeenFrom(const ModelIndex& index, ScopeRef scope, ValueRef value) {
    const Value& entry = index.value(value);
    if (index.lookUp(scope, entry.name) == value) return;
    fail("{} belongs to {}, and cannot be read in {}.", quote(entry.name), describeScope(index, entry.scope),
         describeScope(index, scope));
}

}  // namespace

NodeRef requireNode(const ModelIndex& index, std::string_view word) {
    if (findValues(index, word).empty()) {
        for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
            if (!word.empty() && index.node(ref).node->name == word) return ref;
        }
    }
    const NodeRef producer = index.value(requireValue(index, word)).producer;
    if (producer == kNone) fail("No node makes {}.", quote(word));
    return producer;
}

std::vector<NodeRef> requireNodes(const ModelIndex& index, const StringList& words) {
    std::set<NodeRef> chosen;
    for (const std::string& word : words) chosen.insert(requireNode(index, word));
    if (chosen.empty()) fail("No node is given.");
    std::vector<NodeRef> nodes = index.scope(index.node(*chosen.begin()).scope).order;
    std::erase_if(nodes, [&](NodeRef node) { return !chosen.contains(node); });
    if (nodes.size() != chosen.size()) fail("The nodes must all be in one graph.");
    return nodes;
}

std::string addressOfNode(const ModelIndex& index, NodeRef node) {
    for (const ValueRef output : index.node(node).outputs) {
        if (output != kNone && index.lookUp(index.node(node).scope, index.value(output).name) == output)
            return addressOf(index, output);
    }
    return index.node(node).node->name;
}

ValueRef requireVisible(const ModelIndex& index, ScopeRef scope, std::string_view word) {
    const ValueRef near = index.lookUp(scope, word);
    const ValueRef value = near != kNone ? near : requireValue(index, word);
    requireSeenFrom(index, scope, value);
    return value;
}

void insertAfterInputs(Draft& draft, ScopeRef scope, std::span<const ValueRef> inputs, Node node) {
    NodeRef last = kNone;
    for (const ValueRef input : inputs) {
        if (input != kNone && draft.index().value(input).scope == scope)
            last = std::max(last, draft.index().value(input).producer);
    }
    if (last == kNone) {
        draft.insertFirst(scope, std::move(node));
    } else {
        draft.insertAfter(last, std::move(node));
    }
}

void setGraphOutput(Draft& draft, ScopeRef scope, size_t position, ValueRef value) {
    const ModelIndex& index = draft.index();
    const Value& source = index.value(value);
    const Value& old = index.value(index.scope(scope).outputs.at(position));
    std::string name(source.name);
    if (scope == kMainScope) {
        if (old.input || old.initializer)
            fail("The output {} is an input or a weight too, so nothing else can make it.", quote(old.name));
        name = old.name;
    } else if (source.scope != scope || source.producer == kNone || source.isOutput) {
        name = draft.freshName(name + "_result");  // A subgraph may return only what its own nodes make.
    }
    ValueInfo& output = draft.graph(scope).outputs[position];
    output.name = name;
    // Under another name, the declaration would not be known for a stale one.
    if (scope != kMainScope && output.type.isKnown() && draft.shapes().type(value).isKnown() &&
        draft.shapes().type(value) != draft.shapes().type(index.scope(scope).outputs[position]))
        output.type = draft.shapes().type(value);
    if (name != source.name)
        insertAfterInputs(draft, scope, std::array{value},
                          {.op = "Identity", .inputs = {std::string(source.name)}, .outputs = {name}});
}

void joinReaders(Draft& draft, ValueRef from, ValueRef to) {
    const ModelIndex& index = draft.index();
    const Value& value = index.value(from);
    for (const Use& use : value.uses) {
        requireSeenFrom(index, index.node(use.reader).scope, to);
        draft.node(use.reader).inputs[use.slot] = index.value(to).name;
    }
    const std::vector<ValueRef>& outputs = index.scope(value.scope).outputs;
    for (size_t position = 0; position < outputs.size(); ++position) {
        if (outputs[position] != from) continue;
        setGraphOutput(draft, value.scope, position, to);
        if (value.scope == kMainScope) break;
    }
}

void restoreOrder(Draft& draft, const ModelIndex& before) {
    draft.commit();
    const ModelIndex& index = draft.index();
    for (ScopeRef ref = 0; ref < std::ssize(index.scopes()); ++ref) {
        const Scope& scope = index.scope(ref);
        if (scope.order == scope.nodes && !scope.hasCycle) continue;
        const ScopeRef old = findScope(before, scope.address);
        if (old != kNone && before.scope(old).hasCycle) continue;
        if (scope.hasCycle)
            fail("That would make a cycle in {}: a node would depend on its own result.",
                 describeScope(index, ref));
        if (old == kNone || before.scope(old).order == before.scope(old).nodes)
            draft.reorder(ref, scope.order);
    }
    draft.commit();
}

void removeOrphanedConstants(Draft& draft, const ModelIndex& before) {
    draft.commit();
    const ModelIndex& index = draft.index();
    const std::vector<ValueRef> earlier = matchValues(index, before);
    std::map<ScopeRef, std::set<std::string_view>> orphans;
    for (ValueRef ref = 0; ref < std::ssize(earlier); ++ref) {
        const Value& value = index.value(ref);
        if (!value.uses.empty() || value.isOutput || !index.constant(ref) ||
            (value.input && value.scope != kMainScope))
            continue;
        if (earlier[ref] == kNone || before.value(earlier[ref]).uses.empty() ||
            !index.model()->training.empty())
            continue;
        if (value.producer != kNone) draft.remove(value.producer);
        orphans[value.scope].insert(value.name);
    }
    for (const auto& [scope, names] : orphans) {
        Graph& graph = draft.graph(scope);
        const auto isOrphan = [&](const ValueInfo& info) { return names.contains(info.name); };
        std::erase_if(graph.initializers,
                      [&](const TensorPtr& tensor) { return names.contains(tensor->name); });
        std::erase_if(graph.inputs, isOrphan);
        std::erase_if(graph.valueInfos, isOrphan);
    }
    draft.commit();
}

std::string describeNodes(const ModelIndex& index, std::span<const NodeRef> nodes) {
    return nodes.size() == 1 ? describe(*index.node(nodes.front()).node) : counted(nodes.size(), "node");
}

}  // namespace scalpel
