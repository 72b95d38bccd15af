#pragma once

#include "core/rewrite/builder.h"
#include "core/rewrite/pattern.h"

namespace scalpel {

class Rewriter;

// Looks at the rewriter's current node, and returns whether it rewrote it.
using Rule = bool (*)(Rewriter&);

// One sweep of rewriting. A rule puts something equal in the place of the current node, and removes nothing
// else. Every name thus keeps its meaning, so the rewrites of a sweep cannot conflict, and what they leave
// unused is removed afterwards.
class Rewriter {
public:
    Rewriter(Draft& draft, const Shapes& shapes) : draft_(draft), shapes_(shapes) {}

    // Visits the nodes that may be rewritten, producers first. Returns how many were.
    size_t sweep(const std::function<bool(Rewriter&)>& rule);
    size_t sweep(std::span<const Rule> rules);  // The first that applies has the node.

    // Readers first, so that the largest form is found first. It passes over what a replacement left unread.
    size_t sweepBackwards(const std::function<bool(Rewriter&)>& rule);

    const ModelIndex& index() const { return *shapes_.index; }
    const Shapes& shapes() const { return shapes_; }
    const IndexedNode& entry() const { return index().node(current_); }
    const Node& node() const { return *entry().node; }
    std::string name(ValueRef value) const { return std::string(index().value(value).name); }

    // These tell only what is certain, and only of tensors. A value may be kNone.
    const Fact& fact(ValueRef value) const;
    const Exprs* dims(ValueRef value) const { return fact(value).dims ? &*fact(value).dims : nullptr; }
    std::optional<Integers> integers(const IndexedNode& reader, size_t slot,
                                     std::string_view attribute) const;
    std::optional<std::vector<Number>> numbers(ValueRef constant, uint64_t most) const;

    // Calls `rewrite` for each way in which the pattern ends in the current node, until that returns true.
    template <class Rewrite>
    bool match(const Pattern& pattern, const Rewrite& rewrite) {
        return pattern.mayEndIn(node()) && search(pattern, rewrite);
    }

    // For a family of operators: the node of this graph that makes the value, if it is one of these. A sole
    // one has no other reader.
    const IndexedNode* producer(ValueRef value, std::initializer_list<std::string_view> ops) const;
    const IndexedNode* producer(ValueRef value) const;  // Of any standard operator.
    const IndexedNode* soleProducer(ValueRef value, std::initializer_list<std::string_view> ops) const;

    // What it makes gets into the graph only with the replacement of the current node.
    Builder builder();

    // The replacement makes the results of the current node, as far as they are read.
    bool replaceBy(Node replacement);
    // The first result only. False if that changes nothing or cannot be done.
    bool replaceBy(ValueRef equal);
    // For each result of the current node, the name of an equal tensor, which may be the builder's.
    bool replaceResultsBy(const StringList& equals);

    // Has the readers of `value` read `equal` instead. False if that changes nothing or cannot be done.
    bool redirect(ValueRef value, ValueRef equal);
    // What the readers of this value read now.
    ValueRef resolve(ValueRef value) const;

private:
    bool search(const Pattern& pattern, const Pattern::Accept& accept);
    StringList neededResults() const;
    void spliceBuilt();
    void countReads(const Node& reader, int change);

    Draft& draft_;
    const Shapes& shapes_;
    NodeRef current_ = kNone;
    Fragment built_;
    std::unordered_map<ValueRef, ValueRef> redirected_;
    std::vector<int64_t> readCounts_;  // By ValueRef, during a sweep backwards.
};

}  // namespace scalpel
