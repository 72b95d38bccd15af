#pragma once

#include <map>

#include "core/model/index.h"

namespace scalpel {

// Tensors and graphs count as the same only if they are one object.
bool haveSameValue(const Attribute& a, const Attribute& b);

struct PatternOptions {
    // Nodes outside the pattern may read its inner values too. The nodes that make those then stay.
    bool sharesInnerValues = false;
    // A node may have further inputs, and attributes that the pattern does not name. The rule looks at them.
    bool isLoose = false;
};

// What the parts of a pattern stand for in a model.
struct PatternMatch {
    const ModelIndex& index;
    const ModelIndex& pattern;
    std::vector<ValueRef> values;                                     // By the pattern's numbers.
    std::vector<NodeRef> nodes;                                       // The same. kNone for a Constant.
    std::map<std::string_view, std::optional<Attribute>> attributes;  // Nothing for one that is not there.

    ValueRef value(std::string_view name) const { return values.at(pattern.lookUp(kMainScope, name)); }
    std::string name(std::string_view name) const { return std::string(index.value(value(name)).name); }
    const IndexedNode& producer(std::string_view name) const {
        return index.node(index.value(value(name)).producer);
    }
};

// A small graph, for example in ONNX's text syntax without a name or types:
//
//     (x) => (y) <float half = {0.5}> { t = Tanh(x)  y = Mul(t, half) }
//
// An input matches any tensor. A constant matches one with the same values, of any type. The operands of a
// commutative operator match in either order. An attribute that the pattern leaves out must have its default,
// and `axis: int = @a` matches any value. The last node is the root.
class Pattern {
public:
    explicit Pattern(std::string_view text, PatternOptions options = {});
    Pattern(GraphPtr graph, PatternOptions options);  // A failure's message is a clause.

    using MayUse = std::function<bool(NodeRef)>;
    using Accept = std::function<bool(const PatternMatch&)>;

    // A node of the pattern, and the tensor that it shares with the nodes of the steps before it.
    struct Step {
        NodeRef node = kNone;
        ValueRef link = kNone;
    };

    const ModelIndex& graph() const { return graph_; }

    // Whether the node has the root's operator, which is quicker to tell than a match.
    bool mayEndIn(const Node& node) const;

    // Offers each way in which the pattern ends in `root` to `accept`, until that returns true. All its nodes
    // are in one graph, and `mayUse` has allowed them.
    bool match(const ModelIndex& index, NodeRef root, const MayUse& mayUse, const Accept& accept) const;

private:
    ModelIndex graph_;
    PatternOptions options_;
    std::vector<Step> steps_;
};

}  // namespace scalpel
