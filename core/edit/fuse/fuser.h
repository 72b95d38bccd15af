#pragma once

#include <set>

#include "core/edit/fuse/arithmetic.h"

namespace scalpel {

// What lasts for one sweep of fusing.
struct FusionSweep {
    struct Axis {
        ValueRef tensor = kNone;
        int64_t position = 0;
    };

    Draft& draft;
    std::map<std::string, std::set<const Node*>> left;                    // Near misses, by the reason.
    std::map<ScopeRef, std::unordered_map<std::string, Axis>> firstAxes;  // By the formula of their size.
};

// All that a fusion can ask and do at one node, the root of what it may find.
class Fuser {
public:
    Fuser(Rewriter& rewriter, FusionSweep& sweep) : at(rewriter), math(rewriter), sweep_(sweep) {}

    Rewriter& at;
    Arithmetic math;

    // Those with one of these operators, among the nodes that feed the root's arithmetic.
    std::vector<const IndexedNode*> feedingNodes(std::initializer_list<std::string_view> ops);

    // Also what the file only declares. Empty if the rank is not known.
    Exprs likelyDims(ValueRef value) const { return at.shapes().fact(value).dims.value_or(Exprs()); }
    // With formulas in the names of the inputs' dimensions, which no fusion may rely on.
    Exprs namedDims(ValueRef value) const { return sweep_.draft.shapes().fact(value).dims.value_or(Exprs()); }
    bool haveSameSize(ValueRef a, int64_t axisOfA, ValueRef b, int64_t axisOfB) const;  // For certain.
    bool isLastAxis(ValueRef value, int64_t axis) const { return axis == -1 || axis + 1 == math.rank(value); }

    // Whether broadcasting gave `result` more axes than `operand`, or more along one where that has 1.
    bool isWidened(ValueRef operand, ValueRef result) const;

    // These build, so they are called only once the match is certain.
    std::string op(const std::string& op, StringList inputs, std::vector<Attribute> attributes = {});
    std::string integers(const Integers& values);
    std::string filled(const Integers& dims, Number value);  // Of the root's type.
    // The sizes of these axes, and `more`. An open one is read from the first tensor that has it, so that all
    // layers share it.
    std::string shape(std::initializer_list<FusionSweep::Axis> axes, const Integers& more = {});
    std::string fused(const std::string& op, StringList inputs, std::vector<Attribute> attributes = {});
    bool replaceBy(const std::string& op, StringList inputs, std::vector<Attribute> attributes = {});

    // Returns false. The reason is a clause, such as "it computes in float64".
    bool leave(const IndexedNode& entry, const std::string& reason);

private:
    Node nodeLikeRoot(const std::string& op, StringList inputs, std::vector<Attribute> attributes) const;
    FusionSweep::Axis firstAxisLike(ValueRef value, int64_t axis);
    std::optional<int64_t> knownSize(FusionSweep::Axis axis) const;

    FusionSweep& sweep_;
};

// `normal` times a scale, plus a bias. Each of the two is a number or one tensor.
struct Affine {
    Polynomial scale;
    Polynomial bias;
};

// Every term of `normal` has the tensor `marker`, and one of them has `pivot`.
std::optional<Affine> affineOf(const Fuser& fuser, const Polynomial& whole, const Polynomial& normal,
                               ValueRef marker, ValueRef pivot);

}  // namespace scalpel
