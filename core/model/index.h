#pragma once

#include <unordered_map>

#include "core/base/groups.h"
#include "core/model/model.h"

// Resolves the names of one snapshot. Every graph, node and value, at any depth, gets a small number, so that
// an analysis is a vector by that number. The numbers mean nothing in another snapshot; addresses do.

namespace scalpel {

using ScopeRef = int32_t;
using NodeRef = int32_t;
using ValueRef = int32_t;

inline constexpr int32_t kNone = -1;
inline constexpr ScopeRef kMainScope = 0;

struct Use {
    NodeRef reader = kNone;
    int32_t slot = 0;
};

struct Value {
    std::string_view name;
    ScopeRef scope = kNone;
    NodeRef producer = kNone;
    const ValueInfo* input = nullptr;
    const TensorPtr* initializer = nullptr;
    const SparseTensor* sparse = nullptr;
    const ValueInfo* stored = nullptr;  // Its entry among the graph's outputs or value infos.
    std::span<const Use> uses;          // Also those inside subgraphs.
    bool isOutput = false;              // Of its own graph, or wrongly of a subgraph.

    bool isDefined() const { return producer != kNone || input || initializer || sparse; }
};

struct IndexedNode {
    const Node* node = nullptr;
    ScopeRef scope = kNone;
    ScopeRef callee = kNone;
    std::span<const ValueRef> inputs;  // kNone where an optional is left out.
    std::span<const ValueRef> outputs;
    std::span<const ValueRef> captures;  // What its subgraphs read from outside it.
    std::vector<ScopeRef> bodies;
    // The node's own. A pass over a large model waits far longer for the nodes than for these entries.
    std::string_view op;
    bool isStandard = false;

    bool is(std::string_view standardOp) const { return op == standardOp && isStandard; }
    ValueRef input(size_t slot) const { return slot < inputs.size() ? inputs[slot] : kNone; }
    ValueRef output(size_t slot) const { return slot < outputs.size() ? outputs[slot] : kNone; }
    std::vector<ValueRef> reads() const;  // The inputs that it has, then its captures.
};

// The main graph, a function body or a subgraph. A subgraph has a higher number than the graph around it.
struct Scope {
    const Graph* graph = nullptr;
    ScopeRef parent = kNone;
    NodeRef owner = kNone;
    const Attribute* attribute = nullptr;  // Of the owner.
    int32_t position = kNone;              // In an attribute that is a list of graphs.
    const Function* function = nullptr;    // That this is, or lies inside.
    std::string address;                   // "main", "local.Norm", "y.then_branch", "y.body/z.else_branch"
    std::vector<NodeRef> nodes;            // As in the file.
    std::vector<NodeRef> order;            // Producers first, and otherwise as in the file.
    bool hasCycle = false;
    std::vector<ValueRef> inputs;
    std::vector<ValueRef> outputs;
    std::vector<ValueRef> values;  // One for each name that it defines, or reads and finds nowhere.
};

class ModelIndex {
public:
    // What `earlier` knows of the nodes that the two models share is not worked out again.
    explicit ModelIndex(ModelPtr model, const ModelIndex* earlier = nullptr);
    ModelIndex(ModelIndex&&) = default;
    ModelIndex& operator=(ModelIndex&&) = default;

    const ModelPtr& model() const { return model_; }
    std::span<const Scope> scopes() const { return scopes_; }
    std::span<const IndexedNode> nodes() const { return nodes_; }
    std::span<const Value> values() const { return values_; }
    const Scope& scope(ScopeRef ref) const { return scopes_[ref]; }
    const IndexedNode& node(NodeRef ref) const { return nodes_[ref]; }
    const Value& value(ValueRef ref) const { return values_[ref]; }

    // What `name` means in that scope, looking outwards.
    ValueRef lookUp(ScopeRef scope, std::string_view name) const;
    ValueRef lookUpOwn(ScopeRef scope, std::string_view name) const;  // In that scope alone.
    // The same, for the name of a value of another index.
    ValueRef lookUpOwn(ScopeRef scope, const ModelIndex& other, ValueRef value) const;
    ScopeRef body(NodeRef owner, std::string_view attribute) const;
    std::span<const Opset> opsets(ScopeRef scope) const;
    int64_t standardOpset(ScopeRef scope) const { return opsetVersion(opsets(scope), ""); }

    // An initializer that is also an input of the model is only a default, from IR version 4 on.
    bool isOverridable(ValueRef ref) const;

    // The value of a Constant node, or of an initializer that no caller can override.
    TensorPtr constant(ValueRef ref) const;

    // The same, but also a default that the caller may override.
    TensorPtr storedValue(ValueRef ref) const;

    // The model's inputs that a caller must feed.
    std::vector<ValueRef> requiredInputs() const;

private:
    friend std::vector<NodeRef> matchNodes(const ModelIndex& now, const ModelIndex& then);

    using NameId = int32_t;
    class Indexer;
    class NameTable;

    ModelPtr model_;
    std::shared_ptr<NameTable> names_;
    std::vector<Scope> scopes_;
    std::vector<IndexedNode> nodes_;
    std::vector<Value> values_;
    std::vector<const Node*> pointers_;  // Those of `nodes_` again, to compare quickly.
    std::vector<NameId> nameIds_;        // By ValueRef.
    // What the spans of the nodes and values point into.
    std::vector<std::vector<ValueRef>> slots_;
    std::unordered_map<NodeRef, std::vector<ValueRef>> captures_;
    Groups<Use> uses_;
};

// For each node of `now`, its number in `then` if the models share it untouched, or else kNone.
std::vector<NodeRef> matchNodes(const ModelIndex& now, const ModelIndex& then);

// The name by which a node is addressed: its first output, since nodes may be unnamed.
std::string_view nodeAddress(const Node& node);

}  // namespace scalpel
