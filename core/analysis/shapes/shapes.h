#pragma once

#include <algorithm>
#include <map>
#include <mutex>

#include "core/analysis/shapes/operator_types.h"
#include "core/model/index.h"

namespace scalpel {

// What the passes over all values ask of a fact. These lie side by side, and the facts do not.
struct FactDigest {
    ElementType element = ElementType::Undefined;
    bool hasDims = false;
    bool hasOpenDims = false;  // With unknowns in them.
    bool hasOpenValues = false;
    bool isAssumed = false;
};

// What is known about every value of one snapshot. Inside a function, it is what all its calls have in
// common.
struct Shapes {
    std::shared_ptr<const ModelIndex> index;
    std::vector<FactPtr> facts;               // By ValueRef.
    std::vector<FactDigest> digests;          // The same.
    std::map<NodeRef, std::string> problems;  // Nodes whose inputs do not fit them.

    const Fact& fact(ValueRef value) const { return *facts[value]; }
    Type type(ValueRef value) const { return facts[value]->type(); }
    std::vector<FactPtr> factsOf(std::span<const ValueRef> values) const;

    // Whether each of the values has the fact that its counterpart has in `other`.
    bool agreeWith(const Shapes& other, std::span<const ValueRef> values,
                   std::span<const ValueRef> counterparts) const {
        return std::ranges::equal(values, counterparts, [&](ValueRef own, ValueRef theirs) {
            return own == kNone || facts[own] == other.facts[theirs] || fact(own) == other.fact(theirs);
        });
    }
};

// How far the analyses follow functions that call functions.
inline constexpr size_t kDeepestCall = 64;

// Taking a named dimension to be at least 1, and equal wherever it stands, gives short formulas to show. An
// edit must not rely on that: a cache of length past_sequence starts empty, and exporters give one name to
// lengths that differ. Distrusted, a name only says that leading dimensions are equal.
enum class NamedDimensions : uint8_t { Trusted, Distrusted };

// Infers shapes for the snapshots of one document. It redoes only the nodes whose inputs differ from those
// in `earlier`, which by default is its last result.
class ShapeInferrer {
public:
    explicit ShapeInferrer(Workers& workers, NamedDimensions named = NamedDimensions::Trusted)
        : types_(workers), named_(named) {}

    std::shared_ptr<const Shapes> infer(std::shared_ptr<const ModelIndex> index, const Progress& progress,
                                        const Shapes* earlier = nullptr);

private:
    std::mutex mutex_;
    OperatorTypes types_;
    NamedDimensions named_;
    std::shared_ptr<const Shapes> last_;
};

}  // namespace scalpel
