#include "core/display/layers/modules.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/display/hidden_nodes.h"
#include "core/model/reach.h"

namespace scalpel {
namespace {

constexpr uint64_t kSmallestTable = 1024;  // Less is rather a table of sizes or frequencies.

bool isActivationInput(const Value& value) {
    if (value.initializer || value.sparse) return false;
    const ElementType element = value.input ? value.input->type.element : ElementType::Undefined;
    const bool holdsIndices = isInteger(element) && traits(element).bits >= 32;
    return !holdsIndices && element != ElementType::Bool && !lowercase(value.name).contains("mask");
}

// Activations start at the inputs that hold them, or where indices are looked up in a table. Their shapes are
// none.
Part findPart(const ModuleTree& tree, const std::vector<bool>& carriesData, NodeRef ref) {
    const ModelIndex& index = tree.index;
    const IndexedNode& entry = index.node(ref);
    if (entry.is("Shape") || entry.is("Size")) return Part::Bookkeeping;
    const auto isData = [&](ValueRef input) {
        if (input == kNone) return false;
        const NodeRef producer = index.value(input).producer;
        if (producer != kNone && tree.positions[producer] >= 0) return bool(carriesData[producer]);
        return producer == kNone ? isActivationInput(index.value(input)) : !index.constant(input);
    };
    if (std::ranges::any_of(entry.inputs, isData) || std::ranges::any_of(entry.captures, isData))
        return Part::Data;
    const TensorPtr table = entry.op.starts_with("Gather") || entry.op.starts_with("Embed")
                                ? weightAt(index, entry.input(entry.op.starts_with("Embed") ? 2 : 0))
                                : nullptr;
    const bool isEmbedding = table && table->element != ElementType::Int64 &&
                             table->element != ElementType::Bool &&
                             elementCount(table->dims) >= kSmallestTable;
    return isEmbedding || entry.is("OneHot") ? Part::Data : Part::Bookkeeping;
}

}  // namespace

TensorPtr weightAt(const ModelIndex& index, ValueRef input) {
    if (input == kNone) return nullptr;
    const Value& value = index.value(input);
    if (value.initializer) return *value.initializer;
    if (value.producer == kNone) return nullptr;
    const IndexedNode& maker = index.node(value.producer);
    const bool passesOn = maker.input(0) != kNone && (maker.is("Identity") || isQuantiserNode(maker));
    return index.storedValue(passesOn ? maker.input(0) : input);
}

bool hasMatrix(const ModelIndex& index, NodeRef node) {
    return std::ranges::any_of(index.node(node).inputs, [&](ValueRef input) {
        const TensorPtr weight = weightAt(index, input);
        return weight && weight->dims.size() >= 2;
    });
}

ModuleTree::ModuleTree(const ModelIndex& modelIndex, ScopeRef ref)
    : index(modelIndex),
      scope(modelIndex.scope(ref)),
      homes(index.nodes().size(), kRoot),
      positions(index.nodes().size(), -1),
      parts(index.nodes().size(), Part::Hidden) {
    for (int position = 0; position < std::ssize(scope.order); ++position)
        positions[scope.order[position]] = position;
    std::vector<bool> carriesData(index.nodes().size());
    for (const NodeRef node : scope.order) {
        const IndexedNode& entry = index.node(node);
        if (entry.is("Constant") ||
            (entry.is("Identity") && entry.input(0) != kNone && index.value(entry.input(0)).initializer))
            continue;
        const Part part = findPart(*this, carriesData, node);
        carriesData[node] = part == Part::Data;
        if (!isQuantiserNode(entry)) parts[node] = part;
    }
}

int ModuleTree::add(Module module) {
    modules.push_back(std::move(module));
    return static_cast<int>(modules.size()) - 1;
}

int ModuleTree::commonParent(int a, int b) const {
    for (; a != b && a != kRoot; a = modules[a].parent) {
        for (int other = b; other != kRoot; other = modules[other].parent) {
            if (other == a) return a;
        }
    }
    return a;
}

int ModuleTree::childHolding(int module, NodeRef node) const {
    int child = homes[node];
    while (child >= 0 && child != module && modules[child].parent != module) child = modules[child].parent;
    return child;
}

std::optional<int> ModuleTree::moduleOfReaders(NodeRef node) const {
    std::optional<int> common;
    for (const ValueRef output : index.node(node).outputs) {
        for (const Use& use : output == kNone ? std::span<const Use>() : index.value(output).uses) {
            const int home = homes[readerInScope(index, output, use)];
            common = commonParent(common.value_or(home), home);
        }
    }
    return common;
}

NodeRef ModuleTree::firstProducerOf(NodeRef node) const {
    const ValueRef input = index.node(node).input(0);
    const NodeRef producer = input == kNone ? kNone : index.value(input).producer;
    const bool isEarlier =
        producer != kNone && positions[producer] >= 0 && positions[producer] < positions[node];
    return isEarlier ? producer : kNone;
}

std::vector<size_t> ModuleTree::countContents() const {
    std::vector<size_t> own(modules.size());
    for (const NodeRef node : scope.order) own[homes[node]] += parts[node] == Part::Hidden ? 0 : 1;
    std::vector<size_t> counts(modules.size());
    for (int module = kRoot; module < std::ssize(modules); ++module) {
        for (int at = module; at >= 0; at = modules[at].parent) counts[at] += own[module];
    }
    return counts;
}

Groups<NodeRef> ModuleTree::contents() const {
    return {modules.size(), [&](const auto& add) {
                for (const NodeRef node : scope.order) {
                    for (int at = parts[node] == Part::Hidden ? -1 : homes[node]; at >= 0;
                         at = modules[at].parent)
                        add(at, node);
                }
            }};
}

}  // namespace scalpel
