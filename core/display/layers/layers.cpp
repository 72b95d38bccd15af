#include "core/display/layers/layers.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/display/layers/modules.h"

namespace scalpel {
namespace {

using Kind = Module::Kind;

constexpr size_t kLargestFlatGraph = 1000;
constexpr size_t kLargestFlatGraphOfStacks = 400;

bool isLarge(const ModuleTree& tree) {
    const std::vector<size_t> counts = tree.countContents();
    const size_t total = counts[kRoot];
    const auto isStack = [&](int module) { return tree.modules[module].kind == Kind::Stack; };
    size_t stacked = 0;
    for (const int stack :
         std::views::iota(0, static_cast<int>(counts.size())) | std::views::filter(isStack)) {
        int outer = tree.modules[stack].parent;
        while (outer != kRoot && !isStack(outer)) outer = tree.modules[outer].parent;
        stacked += outer == kRoot ? counts[stack] : 0;
    }
    return total > (stacked * 2 > total ? kLargestFlatGraphOfStacks : kLargestFlatGraph);
}

class Collector {
public:
    Collector(const ModuleTree& tree, bool isLarge)
        : tree_(tree),
          contents_(tree.contents()),
          children_(tree.modules.size()),
          layerOf_(tree.modules.size(), -1),
          isLarge_(isLarge) {
        for (int module = kRoot + 1; module < std::ssize(tree.modules); ++module)
            children_[tree.modules[module].parent].push_back(module);
        for (std::vector<int>& siblings : children_) {
            std::ranges::stable_sort(siblings, {}, [&](int module) {
                return contents_[module].empty() ? -1 : tree.positions[contents_[module].front()];
            });
        }
    }

    Layers collect() {
        layers_.innermost.assign(tree_.index.nodes().size(), -1);
        addChildren(kRoot, "", tree_.scope.address + '\n');
        noteMainStacks();
        for (Layer& layer : layers_.all) layer.nodes.reserve(2 * layer.operatorCount);
        for (const NodeRef node : tree_.scope.order) {
            layers_.innermost[node] = layerOf_[tree_.homes[node]];
            for (int at = layers_.innermost[node]; at >= 0; at = layers_.all[at].parent)
                layers_.all[at].nodes.push_back(node);
        }
        return std::move(layers_);
    }

private:
    void addChildren(int parent, const std::string& path, const std::string& key) {
        size_t groups = 0;
        for (const int child : children_[parent]) {
            const Module& module = tree_.modules[child];
            const std::string ownPath = path + printable(module.name);
            // A stretch stays open when an edit changes the operators that it is called after.
            const bool isGathered = module.kind == Kind::Stretch || module.kind == Kind::Bookkeeping;
            const std::string ownKey = key + (isGathered ? formatted("\n{}", groups++) : module.name);
            addLayer(child, ownPath, ownKey);
            // A member of a stack keeps its path and its key, whether or not an edit breaks the stack.
            if (module.kind == Kind::Stack) {
                addChildren(child, path, key);
            } else {
                addChildren(child, ownPath + '/', ownKey + '/');
            }
        }
    }

    // An encoder and its decoder are parts of one rank, so neither opens.
    bool dominates(int index) const {
        const size_t count = contents_[index].size();
        const auto isRival = [&](int other) {
            return other != index && tree_.modules[other].kind == Kind::Named &&
                   contents_[other].size() * 4 > count;
        };
        return tree_.modules[index].kind == Kind::Named && isMuchOf(count, contents_[kRoot].size()) &&
               std::ranges::none_of(children_[tree_.modules[index].parent], isRival);
    }

    void noteMainStacks() {
        for (const Layer& stack : layers_.all | std::views::filter(&Layer::isStack)) {
            for (int at = stack.parent; at >= 0; at = layers_.all[at].parent) {
                Layer& outer = layers_.all[at];
                if (outer.isStack || stack.operatorCount * 2 <= outer.operatorCount) break;
                outer.summary = stack.name;
            }
        }
    }

    // A module of one operator is no layer, and neither is one that adds nothing to the one around it.
    void addLayer(int index, const std::string& path, const std::string& key) {
        const Module& module = tree_.modules[index];
        const size_t count = contents_[index].size();
        const size_t total = contents_[kRoot].size();
        const int outer = layerOf_[index] = layerOf_[module.parent];
        if (count == 1 && isLarge_ && (outer < 0 || layers_.all[outer].opensByDefault))
            layers_.roles.emplace(contents_[index].front(), printable(module.name));
        const bool isStack = module.kind == Kind::Stack;
        const bool fillsOuter = count == (outer < 0 ? total : layers_.all[outer].operatorCount);
        if (count < 2 || (fillsOuter && !isStack)) return;
        Layer layer{.key = key,
                    .name = printable(module.name),
                    .path = path,
                    .type = printable(module.type),
                    .oddity = module.isOdd ? "differs" : "",
                    .summary = printable(module.summary),
                    .parent = outer,
                    .operatorCount = count,
                    .opensByDefault = !isLarge_ || dominates(index),
                    .isStack = isStack,
                    .isBookkeeping = module.kind == Kind::Bookkeeping};
        if (module.oddMembers > 0)
            layer.oddity =
                formatted("{} {}", module.oddMembers, module.oddMembers == 1 ? "differs" : "differ");
        if (fillsOuter && outer >= 0 && layers_.all[outer].oddity.empty()) {
            layer.parent = layers_.all[outer].parent;
            layers_.all[outer] = std::move(layer);
        } else if (!fillsOuter || outer < 0) {
            layerOf_[index] = static_cast<int>(layers_.all.size());
            layers_.all.push_back(std::move(layer));
        }
    }

    const ModuleTree& tree_;
    Groups<NodeRef> contents_;
    std::vector<std::vector<int>> children_;
    std::vector<int> layerOf_;
    bool isLarge_;
    Layers layers_;
};

}  // namespace

Layers findLayers(const ModelIndex& index, ScopeRef scope, const Layers* earlier,
                  const ModelIndex* earlierIndex) {
    const auto named = std::make_shared<NamedModules>(
        readNamedModules(index, scope, earlier ? earlier->named.get() : nullptr, earlierIndex));
    ModuleTree tree(index, scope);
    addNamedModules(tree, *named);
    addRepeatedBlocks(tree);
    addStacks(tree, *named);
    const bool opensClosed = isLarge(tree);
    if (opensClosed) gatherLooseNodes(tree);
    Layers layers = Collector(tree, opensClosed).collect();
    layers.named = named;
    return layers;
}

}  // namespace scalpel
