#pragma once

#include <map>

#include "core/model/index.h"

// The tree that layers are made from, and the steps that grow it. Private to this folder.

namespace scalpel {

inline constexpr int kRoot = 0;

struct Module {
    enum class Kind : uint8_t { Named, Block, Stack, Stretch, Bookkeeping };

    std::string name;
    std::string type;
    int parent = -1;
    Kind kind = Kind::Named;
    size_t oddMembers = 0;  // Of a stack.
    bool isOdd = false;     // In its stack.
    std::string summary;
};

// What a node does for the reader of a figure.
enum class Part : uint8_t {
    Hidden,       // A Constant, a Q or a DQ, or an Identity of a weight. It has no box.
    Bookkeeping,  // It computes shapes, masks or positions.
    Data,         // It computes with the activations.
};

struct ModuleTree {
    ModuleTree(const ModelIndex& modelIndex, ScopeRef ref);

    const ModelIndex& index;
    const Scope& scope;
    std::vector<Module> modules = {Module()};
    std::vector<int> homes;      // These three are by NodeRef.
    std::vector<int> positions;  // In the scope's order.
    std::vector<Part> parts;

    int add(Module module);
    int commonParent(int a, int b) const;

    // The child of `module` that holds the node. That is `module` itself for a node of its own, and -1
    // outside it.
    int childHolding(int module, NodeRef node) const;

    // The innermost module that has all readers of the node, or nothing if it has none.
    std::optional<int> moduleOfReaders(NodeRef node) const;

    // The node that makes the first input, if that comes earlier in this graph.
    NodeRef firstProducerOf(NodeRef node) const;

    // By module: the nodes that have a box, at any depth, in order.
    Groups<NodeRef> contents() const;
    std::vector<size_t> countContents() const;

    template <class Visit>
    void forEachProducer(NodeRef node, const Visit& visit) const {
        for (const auto* values : {&index.node(node).inputs, &index.node(node).captures}) {
            for (const ValueRef value : *values) {
                const NodeRef producer = value == kNone ? kNone : index.value(value).producer;
                if (producer != kNone && positions[producer] >= 0) visit(producer);
            }
        }
    }
};

// What the nodes themselves say, which an edit need not read again. The modules of nodes that an edit has
// removed stay, and are empty.
struct NamedModules {
    ScopeRef scope = kNone;
    std::vector<Module> modules = {Module()};
    std::map<std::pair<int, std::string>, int> children;  // By parent and name.
    std::vector<bool> isMatrix;  // By NodeRef: whether it is a Constant of two or more dimensions.
    std::vector<int> ofNodes;    // By NodeRef. -1 if it names none, or lies in another graph.
};

// Only the nodes that `earlierIndex` lacks are read, if `earlier` is not null.
NamedModules readNamedModules(const ModelIndex& index, ScopeRef scope, const NamedModules* earlier,
                              const ModelIndex* earlierIndex);
void addNamedModules(ModuleTree& tree, const NamedModules& named);
void addRepeatedBlocks(ModuleTree& tree);
void addStacks(ModuleTree& tree, const NamedModules& named);
void gatherLooseNodes(ModuleTree& tree);

// Whether a module has enough of a graph's nodes to be open on the first screen.
inline bool isMuchOf(size_t count, size_t total) {
    return count > total * 2 / 5;
}

// The weight that reaches the node as this input, also by way of a DQ or an Identity. Null if it is none.
TensorPtr weightAt(const ModelIndex& index, ValueRef input);

// Whether the node has such a weight of two or more dimensions.
bool hasMatrix(const ModelIndex& index, NodeRef node);

}  // namespace scalpel
