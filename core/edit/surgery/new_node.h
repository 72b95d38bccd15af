#pragma once

#include "core/edit/declaration.h"

// What inserting and replacing have in common.

namespace scalpel {

struct NewNode {
    std::string op;
    std::string domain;
    StringList attributes;
    std::optional<StringList> inputs;
};

template <class Settings>
Declaration<Settings>& withNewNode(Declaration<Settings>& declaration) {
    return declaration
        .text(&NewNode::op, {.key = "op", .help = "The operator", .placeholder = "OP", .isRequired = true})
        .text(&NewNode::domain, {"domain", "Its domain, if it is a custom one", "DOMAIN"})
        .list(&NewNode::attributes, {"attributes", "Its attributes", "NAME=VALUE"})
        .list(&NewNode::inputs,
              {"inputs", "What it reads: tensors, values such as [1, 2], or - to leave one out",
               "TENSOR|VALUE"});
}

// With a name and its attributes. Its domain is imported.
Node makeNode(Draft& draft, ScopeRef scope, const NewNode& settings);

// "-" leaves an optional input out. Returns those of the inputs that are tensors of the model already.
std::vector<ValueRef> connectInputs(Draft& draft, ScopeRef scope, Node& node, const StringList& words);

void addRequiredOutputs(Draft& draft, ScopeRef scope, Node& node);

// What a node must read and make to stand in for these. The inputs of a single node are its own, slot by
// slot, and then what its subgraphs read from outside.
struct Boundary {
    std::vector<ValueRef> inputs;
    std::vector<ValueRef> outputs;
};

Boundary boundaryOf(const ModelIndex& index, std::span<const NodeRef> nodes);

}  // namespace scalpel
