#include "core/rewrite/unused.h"

#include <algorithm>
#include <set>

#include "core/model/address.h"

namespace scalpel {
namespace {

struct Liveness {
    std::vector<bool> values;
    std::vector<bool> nodes;
    std::vector<bool> scopes;
};

// The training graphs continue the main graph, and may read anything in it.
void addTrainingReads(const ModelIndex& index, const Graph& graph, std::vector<ValueRef>& open) {
    for (const ValueInfo& output : graph.outputs) open.push_back(index.lookUp(kMainScope, output.name));
    for (const NodePtr& node : graph.nodes) {
        for (const std::string& input : node->inputs) open.push_back(index.lookUp(kMainScope, input));
        for (const Attribute& attribute : node->attributes) {
            if (attribute.graph) addTrainingReads(index, *attribute.graph, open);
        }
    }
}

// `open` starts with the values that are wanted although no output depends on them.
Liveness findLive(const ModelIndex& index, std::vector<ValueRef> open = {}) {
    Liveness live{std::vector<bool>(index.values().size()), std::vector<bool>(index.nodes().size()),
                  std::vector<bool>(index.scopes().size())};
    const auto enter = [&](ScopeRef scope) {
        if (scope == kNone || live.scopes[scope]) return;
        live.scopes[scope] = true;
        open.append_range(index.scope(scope).outputs);
    };
    enter(kMainScope);
    for (const TrainingInfo& training : index.model()->training) {
        if (training.algorithm) addTrainingReads(index, *training.algorithm, open);
        for (const TensorPtr& weight : index.model()->graph->initializers)
            open.push_back(index.lookUp(kMainScope, weight->name));
        for (ScopeRef scope = 1; scope < std::ssize(index.scopes()); ++scope) {
            if (index.scope(scope).owner == kNone) enter(scope);
        }
    }
    while (!open.empty()) {
        const ValueRef value = open.back();
        open.pop_back();
        if (value == kNone || live.values[value]) continue;
        live.values[value] = true;
        enter(index.value(value).scope);
        const NodeRef producer = index.value(value).producer;
        if (producer == kNone || live.nodes[producer]) continue;
        live.nodes[producer] = true;
        open.append_range(index.node(producer).inputs);
        std::ranges::for_each(index.node(producer).bodies, enter);
        enter(index.node(producer).callee);
    }
    return live;
}

void sweep(Draft& draft, ScopeRef ref, const Liveness& live, Removed& removed) {
    const ModelIndex& index = draft.index();
    const Scope& scope = index.scope(ref);
    std::unordered_set<std::string_view> gone;
    for (const NodeRef node : scope.nodes) {
        if (live.nodes[node]) continue;
        draft.remove(node);
        gone.insert_range(index.node(node).node->outputs);
        ++removed.nodes;
    }
    for (const ValueRef value : scope.values) {
        const Value& entry = index.value(value);
        // A caller may feed an overridable initializer, and a subgraph's inputs count by position.
        const bool isFed = index.isOverridable(value) || (entry.input && ref != kMainScope);
        if (live.values[value] || isFed || (!entry.initializer && !entry.sparse)) continue;
        gone.insert(entry.name);
        ++removed.initializers;
    }
    std::erase_if(
        gone, [&](std::string_view name) { return name.empty() || live.values[index.lookUp(ref, name)]; });
    if (gone.empty()) return;
    Graph& graph = draft.graph(ref);
    const auto describesGone = [&](const ValueInfo& info) { return gone.contains(info.name); };
    std::erase_if(graph.initializers, [&](const TensorPtr& tensor) { return gone.contains(tensor->name); });
    std::erase_if(graph.sparseInitializers, [&](const SparseTensor& sparse) {
        return sparse.values && gone.contains(sparse.values->name);
    });
    std::erase_if(graph.valueInfos, describesGone);
    std::erase_if(graph.inputs, describesGone);
}

Removed removeAllBut(Draft& draft, const Liveness& live) {
    const ModelIndex& index = draft.index();
    Removed removed;
    for (ScopeRef ref = 0; ref < std::ssize(index.scopes()); ++ref) {
        const Scope& scope = index.scope(ref);
        if (live.scopes[ref]) {
            sweep(draft, ref, live, removed);
            continue;
        }
        removed.nodes += scope.nodes.size();
        if (scope.owner != kNone) continue;
        removed.functions += std::erase_if(draft.model().functions, [&](const Function& function) {
            return function.body.get() == scope.graph;
        });
    }
    draft.commit();
    return removed;
}

// In one graph without a cycle, whatever is orphaned leads to a value that has lost its last reader.
bool mayHaveOrphans(const ModelIndex& index, const ModelIndex& before, std::span<const ValueRef> earlier) {
    if (index.scopes().size() > 1 || index.scope(kMainScope).hasCycle) return true;
    const auto isRead = [](const Value& value) { return value.isOutput || !value.uses.empty(); };
    for (ValueRef ref = 0; ref < std::ssize(earlier); ++ref) {
        if (!isRead(index.value(ref)) && earlier[ref] != kNone && isRead(before.value(earlier[ref])))
            return true;
    }
    return !before.model()->training.empty();
}

}  // namespace

Removed removeUnused(Draft& draft) {
    return removeAllBut(draft, findLive(draft.index()));
}

Removed removeOrphans(Draft& draft, const ModelIndex& before) {
    draft.commit();
    const ModelIndex& index = draft.index();
    const std::vector<ValueRef> earlier = matchValues(index, before);
    if (!mayHaveOrphans(index, before, earlier)) return {};
    const Liveness wasLive = findLive(before);
    const auto wasUsed = [&](ValueRef value) {
        return value != kNone && earlier[value] != kNone && wasLive.values[earlier[value]];
    };
    std::vector<ValueRef> wanted;
    for (ValueRef ref = 0; ref < std::ssize(earlier); ++ref) {
        // It stays anyway, and would keep alive what a subgraph that has gone read from outside.
        if (index.value(ref).input && index.value(ref).scope != kMainScope) continue;
        const NodeRef producer = index.value(ref).producer;
        if (producer == kNone ? !wasUsed(ref) : std::ranges::none_of(index.node(producer).outputs, wasUsed))
            wanted.push_back(ref);
    }
    for (ScopeRef scope = 1; scope < std::ssize(index.scopes()); ++scope) {
        const ScopeRef old =
            index.scope(scope).owner == kNone ? findScope(before, index.scope(scope).address) : kNone;
        if (old != kNone && !wasLive.scopes[old]) wanted.append_range(index.scope(scope).outputs);
    }
    return removeAllBut(draft, findLive(index, std::move(wanted)));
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

}  // namespace scalpel
