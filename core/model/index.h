#pragma once

#include <unordered_map>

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
    std::vector<Use> uses;              // Also those inside subgraphs.
    bool isOutput = false;              // Of its own graph, or wrongly of a subgraph.

    bool isDefined() const { return producer != kNone || input || initializer || sparse; }
};

struct IndexedNode {
    const Node* node = nullptr;
    ScopeRef scope = kNone;
    std::vector<ValueRef> inputs;  // kNone where an optional is left out.
    std::vector<ValueRef> outputs;
    std::vector<ValueRef> captures;  // What its subgraphs read from outside it.
    std::vector<ScopeRef> bodies;
    ScopeRef callee = kNone;

    ValueRef input(size_t slot) const { return slot < inputs.size() ? inputs[slot] : kNone; }
    ValueRef output(size_t slot) const { return slot < outputs.size() ? outputs[slot] : kNone; }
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
    explicit ModelIndex(ModelPtr model);

    // A quicker way, if the models differ only in the outputs of the main graph, and those are all defined.
    // Every graph, node and value keeps its number. Null otherwise.
    std::shared_ptr<const ModelIndex> withOtherOutputs(const ModelPtr& model) const;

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
    struct NameTable;

    ScopeRef addScope(Scope scope);
    void addNode(ScopeRef scope, const Node& node);
    void connect(NodeRef ref);
    ValueRef define(ScopeRef scope, std::string_view name);
    ValueRef resolve(ScopeRef scope, std::string_view name);
    void declare(ScopeRef ref);
    void sort(ScopeRef ref);

    ModelPtr model_;
    ModelPtr namesOwner_ = model_;                   // The names are views into this one.
    std::vector<std::shared_ptr<NameTable>> names_;  // By ScopeRef. A copy of the index shares them.
    std::vector<Scope> scopes_;
    std::vector<IndexedNode> nodes_;
    std::vector<Value> values_;
};

// The name by which a node is addressed: its first output, since nodes may be unnamed.
std::string_view nodeAddress(const Node& node);

}  // namespace scalpel
