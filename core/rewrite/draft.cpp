#include "core/rewrite/draft.h"

#include <algorithm>

#include "core/rewrite/fresh_names.h"

namespace scalpel {

Model& Draft::model() {
    if (!model_) model_ = *base_->model();
    return *model_;
}

Draft::ScopeChanges& Draft::changes(ScopeRef scope) {
    const auto [entry, isNew] = scopes_.try_emplace(scope);
    if (isNew) entry->second.graph = withoutNodes(*index().scope(scope).graph);
    return entry->second;
}

Draft::NodeChanges& Draft::nodeChanges(NodeRef ref) {
    changes(index().node(ref).scope);
    return nodes_[ref];
}

Graph& Draft::graph(ScopeRef scope) {
    return changes(scope).graph;
}

Node& Draft::node(NodeRef ref) {
    std::optional<Node>& replacement = nodeChanges(ref).replacement;
    if (!replacement) replacement = *index().node(ref).node;
    return *replacement;
}

void Draft::remove(NodeRef ref) {
    nodeChanges(ref).isRemoved = true;
}

void Draft::insertBefore(NodeRef ref, Node node) {
    nodeChanges(ref).before.push_back(std::make_shared<Node>(std::move(node)));
}

void Draft::insertAfter(NodeRef ref, Node node) {
    nodeChanges(ref).after.push_back(std::make_shared<Node>(std::move(node)));
}

void Draft::insertFirst(ScopeRef scope, Node node) {
    changes(scope).first.push_back(std::make_shared<Node>(std::move(node)));
}

void Draft::reorder(ScopeRef scope, std::vector<NodeRef> order) {
    changes(scope).order = std::move(order);
}

std::string Draft::freshName(const std::string& wanted) {
    if (!freshNames_) freshNames_ = std::make_shared<FreshNames>(base_->sharedIndex());
    return freshNames_->claim(wanted);
}

GraphPtr Draft::build(ScopeRef scope, ScopeChanges changed) {
    constexpr NodeRef kLookAhead = 16;
    const Scope& source = index().scope(scope);
    std::vector<NodePtr> nodes = std::move(changed.first);
    nodes.reserve(nodes.size() + source.nodes.size() + nodes_.size());
    for (const NodeRef ref : changed.order ? *changed.order : source.nodes) {
        const NodePtr& original = source.graph->nodes[ref - source.nodes.front()];
        // Sharing a node writes to its count, and the processor would wait for each in turn.
        if (ref + kLookAhead <= source.nodes.back()) __builtin_prefetch((&original)[kLookAhead].get(), 1);
        const auto found = nodes_.find(ref);
        if (found == nodes_.end()) {
            nodes.push_back(original);
            continue;
        }
        auto& [replacement, isRemoved, before, after] = found->second;
        nodes.append_range(before);
        if (!isRemoved) nodes.push_back(replacement ? std::make_shared<Node>(*replacement) : original);
        nodes.append_range(after);
    }
    changed.graph.nodes = std::move(nodes);
    return std::make_shared<Graph>(std::move(changed.graph));
}

void Draft::attach(ScopeRef scope, GraphPtr graph) {
    const Scope& source = index().scope(scope);
    const auto replace = [&](GraphPtr& slot) {
        if (slot.get() == source.graph) slot = graph;
    };
    if (scope == kMainScope) return replace(model().graph);
    if (source.owner == kNone) {
        for (Function& function : model().functions) replace(function.body);
        return;
    }
    for (Attribute& attribute : node(source.owner).attributes) {
        if (attribute.name != source.attribute->name) continue;
        replace(attribute.graph);
        std::ranges::for_each(attribute.graphs, replace);
    }
}

bool Draft::commit() {
    // Innermost first: attaching a subgraph changes the graph around it, which has a lower number.
    while (!scopes_.empty()) {
        auto last = scopes_.extract(std::prev(scopes_.end()));
        attach(last.key(), build(last.key(), std::move(last.mapped())));
    }
    nodes_.clear();
    if (!model_) return false;
    base_ = std::make_shared<Snapshot>(std::make_shared<Model>(std::move(*model_)), *base_);
    model_.reset();
    return true;
}

}  // namespace scalpel
