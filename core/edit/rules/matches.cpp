#include "core/edit/rules/matches.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/analysis/sizes/clamp.h"
#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/edit/opset/opset.h"
#include "core/rewrite/imports.h"
#include "core/rewrite/pattern.h"

namespace scalpel {
namespace {

class Matcher {
public:
    Matcher(const ModelIndex& index, const Function& function)
        : index_(index),
          pattern_(function.body, {.sharesInnerValues = true}),
          positions_(index.nodes().size()),
          roles_(index.nodes().size()) {
        for (const Scope& scope : index.scopes()) {
            for (size_t i = 0; i < scope.order.size(); ++i) positions_[scope.order[i]] = i;
        }
    }

    std::vector<RuleMatch> run(const Progress& progress) {
        const Pattern::MayUse mayUse = [&](NodeRef ref) {
            const IndexedNode& entry = index_.node(ref);
            return roles_[ref] != Role::Replaced && entry.bodies.empty() && entry.node->doc != kClampDoc;
        };
        const Pattern::Accept accept = [&](const PatternMatch& found) { return take(describe(found)); };
        for (const Scope& scope : index_.scopes()) {
            for (const NodeRef root : scope.hasCycle ? std::vector<NodeRef>() : scope.order) {
                progress.throwIfCancelled();
                if (pattern_.mayEndIn(*index_.node(root).node)) pattern_.match(index_, root, mayUse, accept);
            }
        }
        return std::move(matches_);
    }

private:
    enum class Role : uint8_t { Free, Shared, Replaced };

    RuleMatch describe(const PatternMatch& found) const {
        RuleMatch match{found.nodes};
        std::erase(match.nodes, kNone);
        std::ranges::sort(match.nodes, {}, [&](NodeRef node) { return positions_[node]; });
        const Scope& graph = found.pattern.scope(kMainScope);
        for (const ValueRef input : graph.inputs) match.inputs.push_back(found.values[input]);
        for (const ValueRef output : graph.outputs) match.outputs.push_back(found.values[output]);
        for (const auto& [name, value] : found.attributes) {
            if (value) match.attributes.emplace_back(*value).name = name;
        }
        match.removed = removableNodes(match);
        return match;
    }

    std::vector<NodeRef> removableNodes(const RuleMatch& match) const {
        std::vector<NodeRef> removed;
        const auto isStillNeeded = [&](ValueRef ref) {
            if (ref == kNone || std::ranges::contains(match.outputs, ref)) return false;
            const auto stays = [&](const Use& use) { return !std::ranges::contains(removed, use.reader); };
            return index_.value(ref).isOutput || std::ranges::contains(match.inputs, ref) ||
                   std::ranges::any_of(index_.value(ref).uses, stays);
        };
        for (const NodeRef node : match.nodes | std::views::reverse) {
            if (std::ranges::none_of(index_.node(node).outputs, isStillNeeded)) removed.push_back(node);
        }
        std::ranges::reverse(removed);
        return removed;
    }

    // If an input depends on an output, the replacement would wait for its own result.
    bool feedsItself(const RuleMatch& match) const {
        const ScopeRef scope = index_.node(match.nodes.front()).scope;
        std::vector<ValueRef> open = match.inputs;
        std::set<NodeRef> seen;
        while (!open.empty()) {
            const ValueRef value = open.back();
            open.pop_back();
            if (std::ranges::contains(match.outputs, value)) return true;
            const NodeRef producer = value == kNone ? kNone : index_.value(value).producer;
            if (producer == kNone || index_.node(producer).scope != scope ||
                positions_[producer] < positions_[match.nodes.front()] || !seen.insert(producer).second)
                continue;
            open.append_range(index_.node(producer).inputs);
            open.append_range(index_.node(producer).captures);
        }
        return false;
    }

    bool take(RuleMatch match) {
        const auto canBeReplaced = [&](ValueRef output) {
            const NodeRef maker = index_.value(output).producer;
            return roles_[maker] == Role::Free && std::ranges::contains(match.removed, maker);
        };
        if (!std::ranges::all_of(match.outputs, canBeReplaced) || feedsItself(match)) return false;
        for (const NodeRef node : match.nodes) roles_[node] = Role::Shared;
        for (const NodeRef node : match.removed) roles_[node] = Role::Replaced;
        matches_.push_back(std::move(match));
        return true;
    }

    const ModelIndex& index_;
    Pattern pattern_;
    std::vector<size_t> positions_;  // By NodeRef, in the order of its graph.
    std::vector<Role> roles_;
    std::vector<RuleMatch> matches_;
};

}  // namespace

std::vector<RuleMatch> findMatches(const Snapshot& snapshot, const Function& pattern,
                                   const Progress& progress) {
    return Matcher(snapshot.index(), atOpsetOf(snapshot, pattern, progress)).run(progress);
}

std::string countedMatches(size_t count) {
    return count == 1 ? "1 match" : formatted("{} matches", formatCount(count));
}

std::string describeSpan(const ModelIndex& index, const RuleMatch& match) {
    std::string last = quote(addressOfNode(index, match.nodes.back()));
    if (match.nodes.size() == 1) return last;
    return formatted("{} to {}", quote(addressOfNode(index, match.nodes.front())), last);
}

Function atOpsetOf(const Snapshot& snapshot, const Function& function, const Progress& progress) {
    return convertedFunction(function, standardOpsetFor(snapshot.index(), kMainScope), snapshot.workers(),
                             progress);
}

}  // namespace scalpel
