#include "core/proof/matching.h"

#include <algorithm>
#include <ranges>

#include "core/model/address.h"

namespace scalpel {
namespace {

class Matcher {
public:
    Matcher(const ModelIndex& earlier, const ModelIndex& later)
        : a_(earlier),
          b_(later),
          isTaken_(earlier.nodes().size()),
          result_{std::vector(later.nodes().size(), kNone), std::vector(later.values().size(), kNone)} {}

    Matching run() {
        for (ScopeRef scope = 0; scope < std::ssize(b_.scopes()); ++scope) {
            const ScopeRef other = counterpartOf(scope);
            if (other != kNone) matchGraphs(other, scope);
        }
        return std::move(result_);
    }

private:
    ScopeRef counterpartOf(ScopeRef ref) const {
        const Scope& scope = b_.scope(ref);
        if (scope.owner == kNone) return findScope(a_, scope.address);
        const NodeRef owner = result_.nodes[scope.owner];
        return owner == kNone ? kNone : a_.body(owner, scope.attribute->name);
    }

    bool areFree(NodeRef first, NodeRef second) const {
        return first != kNone && second != kNone && !isTaken_[first] && result_.nodes[second] == kNone &&
               !constantValue(*a_.node(first).node) && !constantValue(*b_.node(second).node);
    }

    bool haveSameOp(NodeRef first, NodeRef second) const {
        return a_.node(first).node->op == b_.node(second).node->op;
    }

    void pair(NodeRef first, NodeRef second) {
        isTaken_[first] = true;
        result_.nodes[second] = first;
        for (const auto [x, y] : std::views::zip(a_.node(first).outputs, b_.node(second).outputs)) {
            if (y != kNone) result_.values[y] = x;
        }
    }

    template <class Key>
    void matchBy(const Scope& first, const Scope& second, bool needsSameOp, const Key& key) {
        std::unordered_map<decltype(key(Node())), NodeRef> byKey;
        for (const NodeRef node : first.nodes) byKey.emplace(key(*a_.node(node).node), node);
        byKey.erase(decltype(key(Node()))());
        for (const NodeRef node : second.nodes) {
            const auto found = byKey.find(key(*b_.node(node).node));
            if (found != byKey.end() && areFree(found->second, node) &&
                (!needsSameOp || haveSameOp(found->second, node)))
                pair(found->second, node);
        }
    }

    // By name, and those that are left by position.
    void matchInputs(ScopeRef firstRef, ScopeRef secondRef) {
        const Scope& first = a_.scope(firstRef);
        const Scope& second = b_.scope(secondRef);
        for (size_t i = 0; i < second.inputs.size(); ++i) {
            ValueRef namesake = a_.lookUpOwn(firstRef, b_.value(second.inputs[i]).name);
            const NodeRef producer = namesake == kNone ? kNone : a_.value(namesake).producer;
            // Then the name has moved, and the model was not cut there.
            if (producer != kNone && isTaken_[producer] && a_.node(producer).outputs.size() == 1)
                namesake = kNone;
            const bool isRenamed =
                i < first.inputs.size() && b_.lookUpOwn(secondRef, a_.value(first.inputs[i]).name) == kNone;
            const bool isPositional = second.owner != kNone && i < first.inputs.size();
            const bool goesByPosition = isPositional || (isRenamed && namesake == kNone);
            result_.values[second.inputs[i]] = goesByPosition ? first.inputs[i] : namesake;
        }
    }

    // Of the readers of what this node reads, the one that agrees with it most.
    void matchForwards(const Scope& first, NodeRef ref) {
        const IndexedNode& entry = b_.node(ref);
        const auto agreement = [&](NodeRef other) {
            int score = 0;
            for (const auto [x, y] : std::views::zip(a_.node(other).inputs, entry.inputs)) {
                const TensorPtr before = a_.storedValue(x);
                const TensorPtr after = b_.storedValue(y);
                score += y != kNone && result_.values[y] == x ? 4 : 0;
                score += before && after && before->dims == after->dims ? 1 : 0;
                score += before && after && leadingBytes(*before) == leadingBytes(*after) ? 2 : 0;
            }
            return score;
        };
        NodeRef best = kNone;
        for (const ValueRef input : entry.inputs) {
            if (input == kNone || result_.values[input] == kNone) continue;
            for (const Use& use : a_.value(result_.values[input]).uses) {
                const bool fits = &a_.scope(a_.node(use.reader).scope) == &first &&
                                  areFree(use.reader, ref) && haveSameOp(use.reader, ref);
                if (fits && (best == kNone || agreement(use.reader) > agreement(best))) best = use.reader;
            }
        }
        if (best != kNone) pair(best, ref);
    }

    static std::string leadingBytes(const Tensor& tensor) {
        return tensor.data && tensor.isReadable()
                   ? tensor.data->bytes(0, std::min<uint64_t>(tensor.data->size(), 64))
                   : "";
    }

    void matchProducers(ValueRef first, ValueRef second) {
        if (first == kNone || second == kNone) return;
        const NodeRef x = a_.value(first).producer;
        const NodeRef y = b_.value(second).producer;
        if (areFree(x, y) && haveSameOp(x, y)) pair(x, y);
    }

    void matchGraphs(ScopeRef firstRef, ScopeRef secondRef) {
        const Scope& first = a_.scope(firstRef);
        const Scope& second = b_.scope(secondRef);
        matchBy(first, second, false, [](const Node& node) { return node.id; });
        matchInputs(firstRef, secondRef);
        // Exporters number their names, so a name counts only where the operator and the result agree too.
        matchBy(first, second, true,
                [](const Node& node) { return node.name + '\0' + std::string(nodeAddress(node)); });
        for (int round = 0; round < 2; ++round) {
            for (const NodeRef node : second.order) {
                if (result_.nodes[node] == kNone) matchForwards(first, node);
            }
            for (const auto [x, y] : std::views::zip(first.outputs, second.outputs)) matchProducers(x, y);
            for (const NodeRef node : second.order | std::views::reverse) {
                if (result_.nodes[node] == kNone) continue;
                for (const auto [x, y] :
                     std::views::zip(a_.node(result_.nodes[node]).inputs, b_.node(node).inputs))
                    matchProducers(x, y);
            }
            matchBy(first, second, round == 0, [](const Node& node) { return nodeAddress(node); });
            // What is put around a node, as a Q/DQ pair is, leaves it only its own name.
            if (round == 0) matchBy(first, second, true, [](const Node& node) { return node.name; });
        }
    }

    const ModelIndex& a_;
    const ModelIndex& b_;
    std::vector<bool> isTaken_;
    Matching result_;
};

}  // namespace

Matching matchModels(const ModelIndex& earlier, const ModelIndex& later) {
    return Matcher(earlier, later).run();
}

}  // namespace scalpel
