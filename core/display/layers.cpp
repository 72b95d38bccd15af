#include "core/display/layers.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "core/base/text.h"
#include "core/display/quantisers.h"

namespace scalpel {
namespace {

constexpr size_t kLargestFlatGraph = 1000;
constexpr size_t kDeepest = 16;

// The value is like ['', 'blocks.0', 'blocks.0.attn', 'linear'], and ends with the node's own name.
std::optional<std::string> pathInMetadata(std::string_view fields) {
    const size_t start = fields.find("['", fields.find("pkg.torch.onnx.name_scopes"));
    const size_t end = fields.find("']", start);
    if (end == std::string_view::npos) return std::nullopt;
    const std::vector<std::string> parts = split(fields.substr(start, end - start), '\'');
    std::string path;
    for (size_t i = 1; i + 1 < parts.size(); i += 2) {
        if (!parts[i].empty()) path += "/" + parts[i];
    }
    return path;
}

class Grouper {
public:
    Grouper(const ModelIndex& index, ScopeRef scope)
        : index_(index), scope_(index.scope(scope)), homes_(index.nodes().size(), -1) {}

    Layers run() {
        std::vector<NodeRef> unplaced;
        for (const NodeRef ref : scope_.order) {
            const Node& node = *index_.node(ref).node;
            const size_t slash = node.name.rfind('/');
            if (auto path = pathInMetadata(node.other)) {
                homes_[ref] = moduleAt(paths_.emplace_back(std::move(*path)));
            } else if (slash != std::string::npos) {
                homes_[ref] = moduleAt(std::string_view(node.name).substr(0, slash));
            } else {
                unplaced.push_back(ref);
            }
        }
        for (const NodeRef ref : unplaced | std::views::reverse) homes_[ref] = moduleOfReaders(ref);
        return collect();
    }

private:
    struct Module {
        std::string_view path;
        int parent = -1;
        size_t depth = 0;
        size_t operatorCount = 0;
    };

    int moduleAt(std::string_view path) {
        if (path.empty()) return -1;
        if (const auto known = byPath_.find(path); known != byPath_.end()) return known->second;
        int parent = -1;
        for (size_t end = 0, depth = 0; end != std::string_view::npos && depth < kDeepest; ++depth) {
            end = path.find('/', end + 1);
            const auto [entry, isNew] =
                byPath_.try_emplace(path.substr(0, end), static_cast<int>(modules_.size()));
            if (isNew) modules_.push_back({entry->first, parent, depth});
            parent = entry->second;
        }
        return parent;
    }

    // A node without a scope goes with its readers.
    int moduleOfReaders(NodeRef ref) const {
        std::optional<int> common;
        for (const ValueRef output : index_.node(ref).outputs) {
            for (const Use& use : output == kNone ? std::span<const Use>() : index_.value(output).uses) {
                int other = homes_[use.reader];
                int own = common.value_or(other);
                while (own != other) {
                    int& deeper = own > other ? own : other;  // A module comes after those around it.
                    deeper = modules_[deeper].parent;
                }
                common = own;
            }
        }
        return common.value_or(-1);
    }

    Layers collect() {
        size_t total = 0;
        for (const NodeRef ref : scope_.order) {
            if (index_.node(ref).node->is("Constant") || isQuantiserNode(*index_.node(ref).node)) continue;
            ++total;
            for (int at = homes_[ref]; at >= 0; at = modules_[at].parent) ++modules_[at].operatorCount;
        }
        // A module of one operator is no layer, and neither is one that adds nothing to the one around it.
        Layers layers{.innermost = std::vector(index_.nodes().size(), -1)};
        std::vector<int> layerOf;
        layerOf.reserve(modules_.size());
        for (const Module& module : modules_) {
            const int outer = module.parent < 0 ? -1 : layerOf[module.parent];
            const bool isLayer = module.operatorCount > 1 &&
                                 module.operatorCount < (outer < 0 ? total : layers.all[outer].operatorCount);
            layerOf.push_back(isLayer ? static_cast<int>(layers.all.size()) : outer);
            if (!isLayer) continue;
            layers.all.push_back({formatted("{}\n{}", scope_.address, module.path),
                                  printable(module.path.substr(module.path.rfind('/') + 1)),
                                  outer,
                                  {},
                                  module.operatorCount,
                                  total <= kLargestFlatGraph || module.operatorCount > total * 2 / 5});
        }
        for (const NodeRef ref : scope_.order) {
            layers.innermost[ref] = homes_[ref] < 0 ? -1 : layerOf[homes_[ref]];
            for (int at = layers.innermost[ref]; at >= 0; at = layers.all[at].parent)
                layers.all[at].nodes.push_back(ref);
        }
        return layers;
    }

    const ModelIndex& index_;
    const Scope& scope_;
    std::vector<int> homes_;
    std::vector<Module> modules_;
    std::deque<std::string> paths_;
    std::unordered_map<std::string_view, int> byPath_;
};

}  // namespace

Layers findLayers(const ModelIndex& index, ScopeRef scope) {
    return Grouper(index, scope).run();
}

}  // namespace scalpel
