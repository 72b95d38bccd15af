#include "core/edit/precision/exclusions.h"

#include <algorithm>
#include <fnmatch.h>

#include "core/base/text.h"
#include "core/model/selectors.h"

namespace scalpel {
namespace {

bool matches(const std::string& pattern, const Node& node) {
    const auto fits = [&](const std::string& name) {
        return !name.empty() && (name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0);
    };
    return fits(node.name) || std::ranges::any_of(node.outputs, fits);
}

std::set<NodeRef> withInnerNodes(const ModelIndex& index, std::vector<NodeRef> open) {
    std::set<NodeRef> nodes;
    while (!open.empty()) {
        const NodeRef ref = open.back();
        open.pop_back();
        if (!nodes.insert(ref).second) continue;
        const IndexedNode& entry = index.node(ref);
        for (const ScopeRef body : entry.bodies) open.append_range(index.scope(body).nodes);
        if (entry.callee != kNone) open.append_range(index.scope(entry.callee).nodes);
    }
    return nodes;
}

}  // namespace

std::set<NodeRef> findExcluded(Draft& draft, const Exclusions& exclusions) {
    const ModelIndex& index = draft.index();
    std::vector<NodeRef> named;
    const auto excludeWhere = [&](const std::function<bool(const Node&)>& isMeant) {
        const size_t before = named.size();
        for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
            if (isMeant(*index.node(ref).node)) named.push_back(ref);
        }
        return named.size() > before;
    };
    for (const std::string& op : exclusions.excludedOps) {
        if (excludeWhere([&](const Node& node) { return matchesOperator(op, node.op); })) continue;
        std::vector<std::string_view> ops;
        for (const IndexedNode& entry : index.nodes()) ops.emplace_back(entry.node->op);
        std::ranges::sort(ops);
        ops.erase(std::ranges::unique(ops).begin(), ops.end());
        draft.report.warnings.push_back(
            formatted("The model has no {} to exclude.{}", quote(op), suggestNearest(op, ops)));
    }
    for (const std::string& pattern : exclusions.excludedNodes) {
        if (pattern.starts_with(kOperatorSelector) && isSelector(index, pattern)) {
            const std::vector<NodeRef> nodes = matchNodes(index, pattern);
            if (nodes.empty()) failMatchingNothing(index, pattern, "node");
            named.append_range(nodes);
            continue;
        }
        if (excludeWhere([&](const Node& node) { return matches(pattern, node); })) continue;
        draft.report.warnings.push_back(formatted(
            "No node matches {}. A pattern covers a whole name, and * stands for any text.", quote(pattern)));
    }
    for (const ValueRef tensor : exclusions.excludedTensors) {
        if (index.value(tensor).producer != kNone) named.push_back(index.value(tensor).producer);
    }
    return withInnerNodes(index, std::move(named));
}

}  // namespace scalpel
