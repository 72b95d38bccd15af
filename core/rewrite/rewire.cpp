#include "core/rewrite/rewire.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/address.h"
#include "core/rewrite/builder.h"

namespace scalpel {
namespace {

// By position, so that two values can swap their names.
void renameDeclarations(Draft& draft, ValueRef ref, const std::string& name) {
    const ModelIndex& index = draft.index();
    const Value& value = index.value(ref);
    for (ScopeRef scope = value.scope; scope < std::ssize(index.scopes()); ++scope) {
        if (index.lookUp(scope, value.name) != ref) continue;
        const Graph& graph = *index.scope(scope).graph;
        for (const auto list : {&Graph::inputs, &Graph::outputs, &Graph::valueInfos}) {
            for (size_t i = 0; i < (graph.*list).size(); ++i) {
                if ((graph.*list)[i].name == value.name) (draft.graph(scope).*list)[i].name = name;
            }
        }
    }
}

void renameWeight(Draft& draft, const Value& value, const std::string& name) {
    const Graph& graph = *draft.index().scope(value.scope).graph;
    if (value.initializer) {
        const auto position = value.initializer - graph.initializers.data();
        draft.graph(value.scope).initializers[position] = withName(*value.initializer, name);
    }
    if (value.sparse) {
        const auto position = value.sparse - graph.sparseInitializers.data();
        draft.graph(value.scope).sparseInitializers[position].values = withName(value.sparse->values, name);
    }
}

// The name under which a graph can return `source` in the place of `old`.
std::string outputNameFor(Draft& draft, ScopeRef scope, const Value& old, const Value& source) {
    if (scope == kMainScope) {
        if (old.input || old.initializer)
            fail("The output {} is an input or a weight too, so nothing else can make it.", quote(old.name));
        return std::string(old.name);
    }
    // A subgraph may return only what its own nodes make, and each of those once.
    const bool canBeReturned = source.scope == scope && source.producer != kNone && !source.isOutput;
    return canBeReturned ? std::string(source.name) : draft.freshName(formatted("{}_result", source.name));
}

}  // namespace

void rewire(Draft& draft, std::span<const Use> uses, std::string_view name) {
    for (const Use& use : uses) draft.node(use.reader).inputs[use.slot] = name;
}

void rewireAll(Draft& draft, ValueRef from, ValueRef to) {
    const ModelIndex& index = draft.index();
    const Value& value = index.value(from);
    for (const Use& use : value.uses) requireSeenFrom(index, index.node(use.reader).scope, to);
    rewire(draft, value.uses, index.value(to).name);
    const std::vector<ValueRef>& outputs = index.scope(value.scope).outputs;
    for (size_t position = 0; position < outputs.size(); ++position) {
        if (outputs[position] != from) continue;
        rewireGraphOutput(draft, value.scope, position, to);
        // There the name stays, so one Identity serves every position.
        if (value.scope == kMainScope) break;
    }
}

void rewireGraphOutput(Draft& draft, ScopeRef scope, size_t position, ValueRef value) {
    const ModelIndex& index = draft.index();
    const Value& source = index.value(value);
    const ValueRef old = index.scope(scope).outputs.at(position);
    const std::string name = outputNameFor(draft, scope, index.value(old), source);
    ValueInfo& output = draft.graph(scope).outputs[position];
    output.name = name;
    // Under another name, the declaration would not be known for a stale one.
    if (scope != kMainScope && output.type.isKnown()) {
        const Type type = draft.shapes().type(value);
        if (type.isKnown() && type != draft.shapes().type(old)) output.type = type;
    }
    if (name == source.name) return;
    Builder builder(draft, afterDefinitions(index, scope, std::array{value}));
    builder.op("Identity", {std::string(source.name)}, {}, name);
}

void requireSeenFrom(const ModelIndex& index, ScopeRef scope, ValueRef value) {
    const Value& entry = index.value(value);
    if (index.lookUp(scope, entry.name) == value) return;
    fail("{} belongs to {}, and cannot be read in {}.", quote(entry.name), describeScope(index, entry.scope),
         describeScope(index, scope));
}

Gap openGapBefore(Draft& draft, ValueRef value, std::span<const Use> readers, const std::string& wanted) {
    Gap gap{std::string(draft.index().value(value).name), draft.freshName(wanted)};
    rewire(draft, readers, gap.result);
    return gap;
}

Gap openGapAfterProducer(Draft& draft, ValueRef value, const std::string& wanted) {
    Gap gap{draft.freshName(wanted), std::string(draft.index().value(value).name)};
    renameResult(draft, value, gap.source);
    return gap;
}

bool canMakeOutput(const ModelIndex& index, ValueRef source, ValueRef output) {
    const Value& value = index.value(source);
    return value.producer != kNone && !value.isOutput && value.scope == index.value(output).scope &&
           !isDefinedInside(index, value.scope, index.value(output).name);
}

void renameResult(Draft& draft, ValueRef value, const std::string& name) {
    const NodeRef producer = draft.index().value(value).producer;
    if (producer == kNone) return;
    const std::span<const ValueRef> results = draft.index().node(producer).outputs;
    const auto slot = std::ranges::find(results, value) - results.begin();
    draft.node(producer).outputs[slot] = name;
}

void renameInNodes(Draft& draft, ValueRef value, const std::string& name) {
    renameResult(draft, value, name);
    rewire(draft, draft.index().value(value).uses, name);
}

void renameValue(Draft& draft, ValueRef value, const std::string& name) {
    renameInNodes(draft, value, name);
    renameDeclarations(draft, value, name);
    renameWeight(draft, draft.index().value(value), name);
}

bool isDefinedInside(const ModelIndex& index, ScopeRef scope, std::string_view name) {
    for (ScopeRef inner = scope + 1; inner < std::ssize(index.scopes()); ++inner) {
        if (index.lookUpOwn(inner, name) == kNone) continue;
        ScopeRef outer = inner;
        while (outer > scope) outer = index.scope(outer).parent;
        if (outer == scope) return true;
    }
    return false;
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
        const bool wasInOrder = old == kNone || before.scope(old).order == before.scope(old).nodes;
        if (wasInOrder) draft.reorder(ref, scope.order);
    }
    draft.commit();
}

}  // namespace scalpel
