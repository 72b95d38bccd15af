#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/display/layers/modules.h"

// What stands loose between layers goes into closed groups: long stretches of operators, and the arithmetic
// of shapes and masks. A group ends where it would need the result of something that it feeds.

namespace scalpel {
namespace {

using Nodes = std::vector<NodeRef>;

constexpr size_t kLeastBookkeeping = 3;
constexpr int kShortestStretch = 12;  // A norm and a head that are spelled out stay in view.
constexpr size_t kMostNamedOperators = 2;

class Grouper {
public:
    Grouper(const ModuleTree& tree, const Groups<NodeRef>& contents, int module, bool takesData)
        : tree_(tree), contents_(contents), module_(module), takesData_(takesData) {}

    Nodes looseNodes() const {
        return {std::from_range,
                contents_[module_] | std::views::filter([this](NodeRef node) { return isLoose(node); })};
    }

    std::vector<Nodes> group(const Nodes& loose) const {
        const std::unordered_map<NodeRef, int> firstNeeds = findFirstNeeds();
        std::vector<Nodes> groups(1);
        int ready = -1;
        int needed = INT32_MAX;
        for (const NodeRef node : loose) {
            int ownReady = -1;
            forEachBoxBefore(node, [&](NodeRef producer) {
                if (!isLoose(producer)) ownReady = std::max(ownReady, extentOf(producer).second);
            });
            const int ownNeed = firstNeeds.contains(node) ? firstNeeds.at(node) : INT32_MAX;
            if (std::max(ready, ownReady) >= std::min(needed, ownNeed)) {
                groups.emplace_back();
                std::tie(ready, needed) = std::pair(-1, INT32_MAX);
            }
            groups.back().push_back(node);
            ready = std::max(ready, ownReady);
            needed = std::min(needed, ownNeed);
        }
        return groups;
    }

private:
    bool isLoose(NodeRef node) const {
        return tree_.homes[node] == module_ && (takesData_ || tree_.parts[node] == Part::Bookkeeping);
    }

    // The producers of the node's inputs, also those behind a Q/DQ pair.
    template <class Visit>
    void forEachBoxBefore(NodeRef node, const Visit& visit) const {
        tree_.forEachProducer(node, [&](NodeRef producer) {
            while (producer != kNone && tree_.parts[producer] == Part::Hidden)
                producer = tree_.firstProducerOf(producer);
            if (producer != kNone) visit(producer);
        });
    }

    // For each loose node, the position of the first box that reads it.
    std::unordered_map<NodeRef, int> findFirstNeeds() const {
        std::unordered_map<NodeRef, int> firstNeeds;
        for (const NodeRef node : contents_[module_]) {
            if (isLoose(node)) continue;
            forEachBoxBefore(node, [&](NodeRef producer) {
                if (!isLoose(producer)) return;
                const auto [entry, isNew] = firstNeeds.try_emplace(producer, INT32_MAX);
                entry->second = std::min(entry->second, extentOf(node).first);
            });
        }
        return firstNeeds;
    }

    // The first and the last position of the box that the node is in.
    std::pair<int, int> extentOf(NodeRef node) const {
        const int child = tree_.childHolding(module_, node);
        if (child < 0 || child == module_ || std::cmp_greater_equal(child, contents_.size()))
            return {tree_.positions[node], tree_.positions[node]};
        return {tree_.positions[contents_[child].front()], tree_.positions[contents_[child].back()]};
    }

    const ModuleTree& tree_;
    const Groups<NodeRef>& contents_;
    int module_;
    bool takesData_;
};

// "13 MatMul, 5 Conv": the commonest of the operators that have weights.
std::string describeWeighted(const ModuleTree& tree, const Nodes& nodes) {
    std::map<std::string_view, size_t> counts;
    for (const NodeRef node : nodes) {
        if (hasMatrix(tree.index, node)) ++counts[tree.index.node(node).op];
    }
    std::vector<std::string_view> operators(std::from_range, std::views::keys(counts));
    std::ranges::stable_sort(operators, std::greater(), [&](std::string_view op) { return counts[op]; });
    std::vector<std::string> parts;
    for (const std::string_view op : operators | std::views::take(kMostNamedOperators))
        parts.push_back(formatted("{} {}", formatCount(counts[op]), op));
    return join(parts, ", ");
}

// Where most nodes are loose, they are the model, and stay in view.
void gatherStretches(ModuleTree& tree, const Groups<NodeRef>& contents, int module) {
    const auto isData = [&](NodeRef node) { return tree.parts[node] == Part::Data; };
    const Grouper grouper(tree, contents, module, true);
    const Nodes loose = grouper.looseNodes();
    if (std::ranges::count_if(loose, isData) < kShortestStretch || loose.size() * 2 > contents[module].size())
        return;
    for (const Nodes& group : grouper.group(loose)) {
        const Nodes data(std::from_range, group | std::views::filter(isData));
        if (std::ssize(data) < kShortestStretch) continue;
        const std::string name =
            formatted("{} to {}", tree.index.node(data.front()).op, tree.index.node(data.back()).op);
        const int stretch = tree.add({.name = name,
                                      .parent = module,
                                      .kind = Module::Kind::Stretch,
                                      .summary = describeWeighted(tree, data)});
        for (const NodeRef node : group) tree.homes[node] = stretch;
    }
}

// Shown as nodes, a Q and a DQ that stayed outside would lead out of their stretch and back in.
void adoptQuantisers(ModuleTree& tree) {
    for (const NodeRef node : tree.scope.order) {
        const NodeRef producer = tree.parts[node] == Part::Hidden ? tree.firstProducerOf(node) : kNone;
        if (producer == kNone) continue;
        const Module& around = tree.modules[tree.homes[producer]];
        if (around.kind == Module::Kind::Stretch && around.parent == tree.homes[node])
            tree.homes[node] = tree.homes[producer];
    }
}

void gatherBookkeeping(ModuleTree& tree, const Groups<NodeRef>& contents, int module) {
    const Grouper grouper(tree, contents, module, false);
    const Nodes loose = grouper.looseNodes();
    if (loose.size() < kLeastBookkeeping) return;
    for (const Nodes& group : grouper.group(loose)) {
        if (group.size() < kLeastBookkeeping) continue;
        const int gathered = tree.add({"shapes and masks", {}, module, Module::Kind::Bookkeeping});
        for (const NodeRef node : group) tree.homes[node] = gathered;
    }
}

}  // namespace

void gatherLooseNodes(ModuleTree& tree) {
    Groups<NodeRef> contents = tree.contents();
    std::set<int> parents;
    for (int module = kRoot + 1; module < std::ssize(contents); ++module) {
        if (contents[module].size() > 1) parents.insert(tree.modules[module].parent);
    }
    for (const int module : parents) {
        if (isMuchOf(contents[module].size(), contents[kRoot].size()))
            gatherStretches(tree, contents, module);
    }
    if (tree.modules.size() > contents.size()) {
        adoptQuantisers(tree);
        contents = tree.contents();
    }
    for (const int module : parents) {
        const bool hasData = std::ranges::any_of(
            contents[module], [&](NodeRef node) { return tree.parts[node] == Part::Data; });
        if (hasData) gatherBookkeeping(tree, contents, module);
    }
}

}  // namespace scalpel
