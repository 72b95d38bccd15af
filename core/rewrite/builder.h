#pragma once

#include <variant>

#include "core/rewrite/draft.h"

namespace scalpel {

// Nodes and named constants that are not in a graph yet. See splice.h.
struct Fragment {
    using Part = std::variant<Node, TensorPtr>;
    std::vector<Part> parts;
};

// Where a builder puts what it makes. Its nodes stand there in the order in which they were made.
struct InsertionPoint {
    enum class Kind : uint8_t { First, Before, After, InFragment };

    Kind kind = Kind::First;
    ScopeRef scope = kMainScope;
    NodeRef node = kNone;
    Fragment* fragment = nullptr;
};

InsertionPoint startOf(ScopeRef scope);
InsertionPoint beforeNode(const ModelIndex& index, NodeRef node);
InsertionPoint afterNode(const ModelIndex& index, NodeRef node);
InsertionPoint inFragment(Fragment& fragment, ScopeRef destination);

// The earliest point that sees the value, or in `scope` all of the values.
InsertionPoint afterDefinition(const ModelIndex& index, ValueRef value);
InsertionPoint afterDefinitions(const ModelIndex& index, ScopeRef scope, std::span<const ValueRef> values);

// What a builder calls things. A name that is taken gets a number.
struct Naming {
    std::string stem;                       // A new tensor is called STEM_ROLE.
    std::string role;                       // If none is given. By default it is the operator.
    std::optional<std::string> nodePrefix;  // A new node is called PREFIX and its operator, or else nothing.
    std::string doc;                        // Of each new node.
};

// Makes nodes and constants in the form that their graph and its opset need. Tensors go by their names.
class Builder {
public:
    Builder(Draft& draft, InsertionPoint point, Naming naming = {});

    // Before a node, with names that are made from its own.
    static Builder forOperandsOf(Draft& draft, NodeRef reader, std::string role = {});

    std::string freshName(std::string_view role) const;

    // Each returns the node's results. Without a `result`, the builder names it.
    std::string op(const std::string& op, StringList inputs, std::vector<Attribute> attributes = {},
                   std::string result = {});
    StringList opWithResults(const std::string& op, StringList inputs, std::vector<Attribute> attributes,
                             StringList results);
    std::string cast(const std::string& input, ElementType element, std::string result = {});

    // Each returns the new constant's name.
    std::string constant(const TensorPtr& tensor, std::string_view role = {});
    std::string int64s(const Integers& values, std::string_view role = {});

    // These two take what has its names already.
    void add(Node node);
    void define(const TensorPtr& constant, bool isGraphOutput = false);

    // For an operand such as `axes`, which is an attribute in older opsets and an input in newer ones.
    bool takesAsInput(const Node& node, std::string_view operand) const;
    void setIntegers(Node& node, const std::string& operand, const Integers& values);

private:
    Draft& draft_;
    InsertionPoint point_;
    Naming naming_;
};

// Whether a constant of this graph can be an initializer. If not, it is a Constant node.
bool takesInitializer(const ModelIndex& index, ScopeRef scope, bool isGraphOutput);

Node constantNode(const TensorPtr& tensor);
Attribute castTo(ElementType element);

}  // namespace scalpel
