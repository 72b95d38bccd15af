#pragma once

#include "core/analysis/shapes/operator_types.h"
#include "core/model/calls.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/pattern.h"

namespace scalpel::opset {

// What the conversions of all nodes of a model share.
struct Context {
    Draft& draft;
    int64_t target;
    std::shared_ptr<const Shapes> shapes;
    Calls calls;
    OperatorTypes types;
    std::map<std::string, std::vector<NodeRef>> warnings;  // By their text, with {} for the nodes.
    std::map<std::string, size_t> decomposed;              // How many nodes of each operator were.
};

// The nodes and constants that take the place of one node, and what is known about their tensors. The draft
// sees nothing of them until write().
class Replacement {
public:
    Replacement(Context& context, NodeRef ref);

    Context& context() const { return context_; }
    NodeRef ref() const { return ref_; }
    const IndexedNode& entry() const { return context_.draft.index().node(ref_); }

    const Fact& fact(const std::string& name) const;  // An empty one if nothing is known.
    bool isRead(const std::string& name) const;

    std::string freshName(std::string_view role) const { return builder_.freshName(role); }
    std::string addConstant(const TensorPtr& tensor, std::string_view role);

    // Works out the facts about the outputs of a new node.
    void infer(const Node& node, int64_t opset);

    // Takes a node that has the target's form. The order does not matter.
    void add(Node node) { builder_.add(std::move(node)); }

    size_t partCount() const { return fragment_.parts.size(); }

    // False unless a node among the parts from `firstPart` on makes the tensor.
    bool renameResult(const std::string& name, const std::string& newName, size_t firstPart);

    // `heir` keeps the identity of the original. Whatever the outputs do not need is left out.
    void write(Node heir);

    // The same, when the nodes so far make the outputs. The one that makes the first is the heir.
    void writeHelpers();

private:
    Context& context_;
    NodeRef ref_;
    std::map<std::string, FactPtr> facts_;
    Fragment fragment_;
    Builder builder_;
};

}  // namespace scalpel::opset
