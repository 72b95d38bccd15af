#include <algorithm>

#include "core/display/layers/modules.h"

// The arithmetic of shapes and masks that stands loose between layers goes into closed groups. A group ends
// where it would need the result of something that it feeds.

namespace scalpel {
namespace {

constexpr size_t kFewestNodes = 3;

class Gatherer {
public:
    Gatherer(ModuleTree& tree, const Groups<NodeRef>& contents, int module)
        : tree_(tree), contents_(contents), module_(module) {}

    void gather() {
        std::vector<NodeRef> loose;
        for (const NodeRef node : contents_[module_]) {
            if (isLoose(node)) loose.push_back(node);
        }
        if (loose.size() < kFewestNodes) return;
        for (const NodeRef node : contents_[module_]) {
            if (isLoose(node)) continue;
            tree_.forEachProducer(node, [&](NodeRef producer) {
                if (!isLoose(producer)) return;
                const auto [entry, isNew] = firstNeeds_.try_emplace(producer, INT32_MAX);
                entry->second = std::min(entry->second, stretchOf(node).first);
            });
        }
        std::vector<std::vector<NodeRef>> groups(1);
        int ready = -1;
        int needed = INT32_MAX;
        for (const NodeRef node : loose) {
            int ownReady = -1;
            tree_.forEachProducer(node, [&](NodeRef producer) {
                if (!isLoose(producer) && tree_.parts[producer] != Part::Hidden)
                    ownReady = std::max(ownReady, stretchOf(producer).second);
            });
            const int ownNeed = firstNeeds_.contains(node) ? firstNeeds_[node] : INT32_MAX;
            if (std::max(ready, ownReady) >= std::min(needed, ownNeed)) {
                groups.emplace_back();
                std::tie(ready, needed) = std::pair(-1, INT32_MAX);
            }
            groups.back().push_back(node);
            ready = std::max(ready, ownReady);
            needed = std::min(needed, ownNeed);
        }
        for (const std::vector<NodeRef>& group : groups) {
            if (group.size() < kFewestNodes) continue;
            const int module = tree_.add({"shapes and masks", {}, module_, Module::Kind::Bookkeeping});
            for (const NodeRef node : group) tree_.homes[node] = module;
        }
    }

private:
    bool isLoose(NodeRef node) const {
        return tree_.homes[node] == module_ && tree_.parts[node] == Part::Bookkeeping;
    }

    // The first and the last position of the box that the node is in.
    std::pair<int, int> stretchOf(NodeRef node) const {
        const int child = tree_.childHolding(module_, node);
        if (child < 0 || child == module_ || std::cmp_greater_equal(child, contents_.size()))
            return {tree_.positions[node], tree_.positions[node]};
        return {tree_.positions[contents_[child].front()], tree_.positions[contents_[child].back()]};
    }

    ModuleTree& tree_;
    const Groups<NodeRef>& contents_;
    int module_;
    std::unordered_map<NodeRef, int> firstNeeds_;  // The position of the first box that reads the node.
};

}  // namespace

void gatherBookkeeping(ModuleTree& tree) {
    const Groups<NodeRef> contents = tree.contents();
    std::set<int> parents;
    for (int module = kRoot + 1; module < std::ssize(contents); ++module) {
        if (contents[module].size() > 1) parents.insert(tree.modules[module].parent);
    }
    for (const int module : parents) {
        const bool hasData = std::ranges::any_of(
            contents[module], [&](NodeRef node) { return tree.parts[node] == Part::Data; });
        if (hasData) Gatherer(tree, contents, module).gather();
    }
}

}  // namespace scalpel
