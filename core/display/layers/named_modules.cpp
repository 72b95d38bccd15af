#include <algorithm>
#include <ranges>

#include "core/base/arguments.h"
#include "core/base/text.h"
#include "core/display/layers/modules.h"

// Modules come from the scopes in a node's name, as in /encoder/layer.0/attention/MatMul, or from the
// metadata of PyTorch's newer exporter.

namespace scalpel {
namespace {

constexpr size_t kDeepest = 16;

// Of an entry like ['', 'blocks.0', 'blocks.0.attn', 'linear']: all but the last, which is the node's own.
std::string_view listInMetadata(std::string_view fields, std::string_view key) {
    const size_t start = fields.find("['", fields.find(key));
    const size_t end = fields.find("']", start);
    if (end == std::string_view::npos) return {};
    const std::string_view list = fields.substr(start + 1, end - start);
    const size_t last = list.rfind(", ");
    return last == std::string_view::npos ? "''" : list.substr(0, last);
}

StringList itemsOf(std::string_view list) {
    return {std::from_range, split(list, '\'') | std::views::drop(1) | std::views::stride(2)};
}

class Namer {
public:
    explicit Namer(NamedModules& named) : named_(named) {}

    std::optional<int> moduleOf(const Node& node) {
        // Quantisers name it after the tensor that it reads, which an earlier module has made.
        if (node.is("DynamicQuantizeLinear")) return std::nullopt;
        const std::string_view scopes = listInMetadata(node.other, "pkg.torch.onnx.name_scopes");
        // What the exporter has added by itself gets this for a module.
        if (scopes.starts_with("'_empty_nn_module_stack")) return std::nullopt;
        // A node that took the place of another has kept the names of its results.
        const bool isNamedByResult = !node.name.contains('/') && nodeAddress(node).starts_with('/') &&
                                     nodeAddress(node).ends_with("_output_0");
        const std::string_view name = isNamedByResult ? nodeAddress(node) : node.name;
        const size_t slash = name.rfind('/');
        if (scopes.empty() && slash == std::string::npos) return std::nullopt;
        const std::string_view path = scopes.empty() ? name.substr(0, slash) : scopes;
        const auto [entry, isNew] = byPath_.try_emplace(path, kRoot);
        if (isNew && scopes.empty()) entry->second = moduleAt(split(path, '/'), {}, false);
        if (isNew && !scopes.empty())
            entry->second = moduleAt(
                itemsOf(scopes), itemsOf(listInMetadata(node.other, "pkg.torch.onnx.class_hierarchy")), true);
        return entry->second;
    }

private:
    int moduleAt(const StringList& names, const StringList& classes, bool areWholePaths) {
        int module = kRoot;
        for (size_t depth = 0; depth < std::min(names.size(), kDeepest); ++depth) {
            std::string name = names[depth];
            if (name.empty()) continue;
            if (areWholePaths && depth > 0 && name.starts_with(names[depth - 1] + '.'))
                name.erase(0, names[depth - 1].size() + 1);
            const auto [entry, isNew] =
                named_.children.try_emplace({module, name}, std::ssize(named_.modules));
            const std::string type =
                depth < classes.size() ? classes[depth].substr(classes[depth].rfind('.') + 1) : "";
            if (isNew) named_.modules.push_back({name, type, module});
            module = entry->second;
        }
        return module;
    }

    NamedModules& named_;
    std::unordered_map<std::string_view, int> byPath_;
};

}  // namespace

NamedModules readNamedModules(const ModelIndex& index, ScopeRef scope, const NamedModules* earlier,
                              const ModelIndex* earlierIndex) {
    NamedModules named = earlier ? *earlier : NamedModules();
    named.scope = scope;
    named.isMatrix.assign(index.nodes().size(), false);
    named.ofNodes.assign(index.nodes().size(), -1);
    const std::vector<NodeRef> shared = earlier ? matchNodes(index, *earlierIndex) : std::vector<NodeRef>();
    Namer namer(named);
    for (const NodeRef node : index.scope(scope).order) {
        const bool isKnown =
            earlier && shared[node] != kNone && earlierIndex->node(shared[node]).scope == earlier->scope;
        if (isKnown) {
            named.ofNodes[node] = earlier->ofNodes[shared[node]];
            named.isMatrix[node] = earlier->isMatrix[shared[node]];
            continue;
        }
        const TensorPtr constant = constantValue(*index.node(node).node);
        named.ofNodes[node] = namer.moduleOf(*index.node(node).node).value_or(-1);
        named.isMatrix[node] = constant && constant->dims.size() >= 2;
    }
    return named;
}

void addNamedModules(ModuleTree& tree, const NamedModules& named) {
    tree.modules = named.modules;
    std::vector<NodeRef> unplaced;
    for (const NodeRef node : tree.scope.order) {
        tree.homes[node] = std::max(named.ofNodes[node], kRoot);
        if (named.ofNodes[node] < 0) unplaced.push_back(node);
    }
    // A few nodes without a scope belong to their readers. A whole model does not belong to its last step.
    const auto hasBox = [&](NodeRef node) { return tree.parts[node] != Part::Hidden; };
    if (std::ranges::count_if(unplaced, hasBox) * 2 > std::ranges::count_if(tree.scope.order, hasBox)) return;
    for (const NodeRef node : unplaced | std::views::reverse)
        tree.homes[node] = tree.moduleOfReaders(node).value_or(kRoot);
}

}  // namespace scalpel
