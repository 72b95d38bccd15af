#pragma once

#include "core/edit/opset/replacement.h"
#include "core/model/tensor_values.h"

namespace scalpel::opset {

using Names = std::vector<std::string>;
using Numbers = std::vector<Number>;
using Attributes = std::vector<Attribute>;

// Rules write their new nodes as in this opset. Those are then converted like any other.
inline constexpr int64_t kWritingOpset = 15;

// A node on its way from one opset to another: all that a rule can ask and do. A rule that cannot keep the
// node's meaning fails with a clause, such as "below opset 19 it cannot wrap around".
class Site {
public:
    Site(Replacement& replacement, Node start, int64_t startOpset)
        : node(std::move(start)),
          opset(startOpset),
          replacement_(replacement),
          firstPart_(replacement.partCount()) {}

    Node node;
    int64_t opset;  // Whose form the node has, or while a rule runs, is to get.

    int64_t target() const { return replacement_.context().target; }
    const Node& original() const { return *replacement_.entry().node; }
    Context& context() const { return replacement_.context(); }

    // In a function an attribute may be the caller's. These are the values that the calls give it, with null
    // for none.
    std::vector<const Attribute*> candidates(std::string_view name) const;

    // These fail if the calls disagree.
    const Attribute* attribute(std::string_view name) const;
    int64_t integer(std::string_view name, int64_t fallback) const;
    float real(std::string_view name, float fallback) const;
    std::string text(std::string_view name, std::string_view fallback) const;
    Integers integers(std::string_view name) const;

    // An empty name for what is left out.
    std::string input(size_t slot) const { return slot < node.inputs.size() ? node.inputs[slot] : ""; }
    std::string output(size_t slot) const { return slot < node.outputs.size() ? node.outputs[slot] : ""; }
    bool has(size_t slot) const { return !input(slot).empty(); }
    bool isRead(size_t outputSlot) const { return replacement_.isRead(output(outputSlot)); }
    void setInput(size_t slot, std::string name);

    // Types and ranks may be those that the file declares. Sizes and values are given only if they are
    // certain.
    const Fact& fact(const std::string& name) const { return replacement_.fact(name); }
    ElementType element(size_t slot) const { return fact(input(slot)).element; }
    std::optional<int64_t> rank(size_t slot) const;
    int64_t requireRank(size_t slot) const;
    std::optional<Exprs> dims(size_t slot) const;
    std::optional<int64_t> size(size_t slot, int64_t axis) const;
    std::optional<uint64_t> count(size_t slot) const;
    std::optional<Numbers> values(const std::string& name) const;
    std::vector<FactPtr> branchResults(std::string_view attribute) const;

    // For an input that becomes an attribute. Empty if it is left out.
    Numbers requireValues(size_t slot, std::string_view role) const;
    Integers requireIntegers(size_t slot, std::string_view role) const;

    // These three return the name of the new tensor. add() makes one up unless `output` is given.
    std::string constant(const TensorPtr& tensor, std::string_view role);
    std::string int64s(const Integers& values, std::string_view role);
    std::string add(std::string op, Names inputs, Attributes attributes = {}, std::string output = {});

    // The same for a whole node, which is written for that opset.
    void addNode(Node helper, int64_t writtenFor);

    // Gives an output a new name, and puts a node after it that makes the old one. That node's inputs are the
    // output and `moreInputs`.
    void append(size_t outputSlot, std::string op, Names moreInputs = {}, Attributes attributes = {});

    // Turns the node into another, which is written like a new one.
    void become(std::string op, Names inputs, Attributes attributes = {});

    // Drops the node. These tensors take the place of its outputs, as far as those are read.
    void dissolveInto(const Names& results);
    bool isDissolved() const { return isDissolved_; }

    std::string freshName(std::string_view role) { return replacement_.freshName(role); }

    // For what is converted on an assumption. {} stands for the nodes.
    void warn(const std::string& text);

private:
    Replacement& replacement_;
    size_t firstPart_;  // The parts before it are not this node's helpers.
    bool isDissolved_ = false;
};

}  // namespace scalpel::opset
