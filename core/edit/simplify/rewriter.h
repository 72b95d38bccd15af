#pragma once

#include "core/edit/draft.h"

namespace scalpel {

// One sweep of rewriting. A rule puts something equal in the place of the current node, and removes nothing
// else. Every name thus keeps its meaning, so the rewrites of a sweep cannot conflict, and what they leave
// unused is removed afterwards.
class Rewriter {
public:
    Rewriter(Draft& draft, const Shapes& shapes) : draft_(draft), shapes_(shapes) {}

    // Visits the nodes that may be rewritten, producers first. Returns how many `rule` rewrote.
    size_t sweep(const std::function<bool(Rewriter&)>& rule);

    const ModelIndex& index() const { return *shapes_.index; }
    const Shapes& shapes() const { return shapes_; }
    const IndexedNode& entry() const { return index().node(current_); }
    const Node& node() const { return *entry().node; }
    int64_t opset() const { return index().standardOpset(entry().scope); }
    std::string name(ValueRef value) const { return std::string(index().value(value).name); }

    // These tell only what is certain, and only of tensors. A value may be kNone.
    const Fact& fact(ValueRef value) const;
    const Exprs* dims(ValueRef value) const { return fact(value).dims ? &*fact(value).dims : nullptr; }
    std::optional<Integers> integers(const IndexedNode& reader, size_t slot,
                                     std::string_view attribute) const;
    std::optional<std::vector<Number>> numbers(ValueRef constant, uint64_t most) const;

    // The node of this graph that makes the value, if it is one of these. A sole one has no other reader.
    const IndexedNode* producer(ValueRef value, std::initializer_list<std::string_view> ops) const;
    const IndexedNode* soleProducer(ValueRef value, std::initializer_list<std::string_view> ops) const;

    // What the readers of this value read now.
    ValueRef resolve(ValueRef value) const;

    // Has the readers of `value` read `equal` instead. False if that changes nothing or cannot be done.
    bool redirect(ValueRef value, ValueRef equal);

    // Returns the new constant's name. It is defined before the node that replaces the current one.
    std::string addConstant(const TensorPtr& tensor, std::string_view role);

    // The replacement gets the outputs of the current node.
    bool replaceBy(Node replacement);
    bool replaceBy(ValueRef equal);

private:
    Draft& draft_;
    const Shapes& shapes_;
    NodeRef current_ = kNone;
    std::unordered_map<ValueRef, ValueRef> redirected_;
};

}  // namespace scalpel
