#pragma once

#include "core/edit/fuse/polynomial.h"
#include "core/rewrite/rewriter.h"

namespace scalpel {

// Reads the arithmetic that leads to a rewriter's current node, the root: Add, Sub, Mul, Div, Neg, Pow, Sqrt
// and Reciprocal, and any Cast that loses nothing of the root's type.
class Arithmetic {
public:
    explicit Arithmetic(const Rewriter& at);

    ValueRef root() const { return at_.entry().output(0); }

    // Types and ranks may be those that the file declares.
    ElementType element(ValueRef value) const { return at_.shapes().fact(value).element; }
    std::optional<int64_t> rank(ValueRef value) const;

    // What the value is a copy or a Cast of. An origin has the very same numbers, and a source may have finer
    // ones.
    ValueRef origin(ValueRef value) const;
    ValueRef source(ValueRef value) const;

    // The origins of the value and of what it is computed from, nearest first, without the constants.
    std::vector<ValueRef> feeders(ValueRef value) const;
    const std::vector<ValueRef>& rootFeeders();

    // In terms of these origins, and of the largest expressions that do not depend on them.
    Polynomial read(ValueRef value, std::initializer_list<ValueRef> variables);

    // Of a constant of one element. It may be infinite.
    std::optional<Number> scalar(ValueRef value) const;

    // As near as constants of the root's type come when they are written out.
    bool isNear(const Polynomial& a, const Polynomial& b) const;

    // Whether the root has the type and the rank of this tensor, which has at least `leastRank` axes.
    bool resemblesRoot(ValueRef value, int64_t leastRank = 0) const;

private:
    struct Reading {
        std::span<const ValueRef> variables;
        std::map<ValueRef, Polynomial> known;
    };

    const IndexedNode* operation(ValueRef value) const;
    bool holdsRoot(ValueRef value) const;
    Polynomial read(ValueRef value, Reading& reading, int depth);
    std::optional<Polynomial> evaluate(const IndexedNode& entry, Reading& reading, int depth);

    const Rewriter& at_;
    ElementType element_;
    std::vector<ValueRef> rootFeeders_;
    int64_t highestConstantRank_ = 0;
};

}  // namespace scalpel
