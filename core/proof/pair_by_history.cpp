#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/model/address.h"
#include "core/proof/pairing.h"

// Over a whole history a name can come to mean another tensor. But a single edit either changes nothing but
// names, or leaves each name its meaning.

namespace scalpel {
namespace {

std::vector<NodeRef> nodesById(const ModelIndex& before, const ModelIndex& after) {
    std::unordered_map<NodeId, NodeRef> known;
    for (NodeRef node = 0; node < std::ssize(before.nodes()); ++node)
        known.emplace(before.node(node).node->id, node);
    std::vector<NodeRef> nodes;
    nodes.reserve(after.nodes().size());
    for (const IndexedNode& entry : after.nodes()) {
        const auto found = known.find(entry.node->id);
        nodes.push_back(found == known.end() ? kNone : found->second);
    }
    return nodes;
}

bool haveSameWiring(const ModelIndex& before, const ModelIndex& after) {
    const auto isSameNode = [](const IndexedNode& a, const IndexedNode& b) {
        return a.node->id == b.node->id && std::ranges::equal(a.inputs, b.inputs) &&
               std::ranges::equal(a.outputs, b.outputs);
    };
    const auto isSameGraph = [](const Scope& a, const Scope& b) {
        return a.inputs == b.inputs && a.outputs == b.outputs;
    };
    return before.values().size() == after.values().size() &&
           std::ranges::equal(before.nodes(), after.nodes(), isSameNode) &&
           std::ranges::equal(before.scopes(), after.scopes(), isSameGraph);
}

std::vector<ValueRef> unchanged(const ModelIndex& index) {
    std::vector<ValueRef> values(index.values().size());
    std::iota(values.begin(), values.end(), 0);
    return values;
}

// For each value after one edit, the one before it.
std::vector<ValueRef> followEdit(const ModelIndex& before, const ModelIndex& after) {
    if (haveSameWiring(before, after)) return unchanged(after);
    std::vector<ValueRef> values = matchValues(after, before);
    // What has a new name, or has moved to another graph, is known by the nodes around it.
    for (const auto [node, entry] : std::views::zip(nodesById(before, after), after.nodes())) {
        if (node == kNone) continue;
        for (const auto [old, result] : std::views::zip(before.node(node).outputs, entry.outputs)) {
            if (result != kNone && values[result] == kNone) values[result] = old;
        }
        for (const auto [old, read] : std::views::zip(before.node(node).inputs, entry.inputs)) {
            const bool isNewInput = read != kNone && after.value(read).input && values[read] == kNone;
            if (isNewInput && old != kNone && before.value(old).isDefined()) values[read] = old;
        }
    }
    return values;
}

// The value is taken from the step that froze it, since a later one may fold it away.
void noteFrozen(const ModelIndex& reference, const ModelIndex& state, Pairing& pairing) {
    const std::vector<ValueRef> inputs = reference.requiredInputs();
    for (ValueRef value = 0; value < std::ssize(pairing.values); ++value) {
        if (!std::ranges::contains(inputs, pairing.values[value])) continue;
        if (const TensorPtr stored = state.storedValue(value))
            pairing.frozen.emplace(pairing.values[value], stored);
    }
}

}  // namespace

Pairing pairByHistory(const ModelIndex& reference, const ModelIndex& later,
                      std::span<const ModelPtr> history) {
    Pairing pairing{unchanged(reference), nodesById(reference, later)};
    const auto advance = [&](const ModelIndex& before, const ModelIndex& after) {
        std::vector<ValueRef> values = followEdit(before, after);
        for (ValueRef& value : values) {
            if (value != kNone) value = pairing.values[value];
        }
        pairing.values = std::move(values);
        noteFrozen(reference, after, pairing);
    };
    std::unique_ptr<ModelIndex> reached;
    for (const ModelPtr& model : history) {
        if (model == reference.model() || model == later.model()) continue;
        auto next = std::make_unique<ModelIndex>(model);
        advance(reached ? *reached : reference, *next);
        reached = std::move(next);
    }
    advance(reached ? *reached : reference, later);
    // A frozen input may have been made an input again.
    for (const ValueRef input : later.requiredInputs()) pairing.frozen.erase(pairing.values[input]);
    return pairing;
}

}  // namespace scalpel
