#pragma once

#include "core/edit/edit.h"
#include "core/target/target.h"

namespace scalpel {

// Knows which edits may take away what a target refuses.
class CureFinder {
public:
    CureFinder(SnapshotPtr snapshot, const Target& target, const Progress& progress);

    // The likeliest first. Only trying one tells whether it works.
    std::vector<Cure> curesFor(const Problem& problem) const;

    // What is worth a try for any node that is refused.
    std::vector<Edit> lastResorts() const;

    // The cut that takes these nodes off the model, with all that follows them. Nothing if nothing would be
    // left.
    std::optional<Cure> cutBefore(std::vector<NodeRef> nodes) const;

private:
    std::vector<Cure> curesForModel(const Problem& problem) const;
    std::vector<Cure> curesForNode(const Problem& problem) const;
    std::vector<Cure> typeCures(const Node& node, ValueRef operand) const;
    std::optional<Cure> branchCure(NodeRef node) const;
    Cure shapeQuestion(ValueRef input) const;
    bool isDecidedIf(const IndexedNode& entry) const;
    bool foldsAway(const IndexedNode& entry, ValueRef operand) const;

    SnapshotPtr snapshot_;
    const Target& target_;
    const Progress& progress_;
    const Shapes& shapes_;
    const ModelIndex& index_;
    std::vector<bool> isConstant_;
};

// Gives each refusal that has none its likeliest cure.
void attachCures(Problems& problems, const SnapshotPtr& snapshot, const Target& target,
                 const Progress& progress);

}  // namespace scalpel
