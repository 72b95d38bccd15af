#include "core/edit/new_parts.h"

#include <algorithm>

#include "core/edit/fold/fold.h"
#include "core/edit/simplify/rules.h"
#include "core/model/address.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

void mergeAmongNew(Draft& draft, CertainShapes& shapes, const ModelIndex& before,
                   size_t (*merge)(Rewriter&, const IsCandidate&)) {
    const SnapshotPtr start = draft.snapshot();
    const std::vector<ValueRef> earlier = matchValues(start->index(), before);
    const std::shared_ptr<const Shapes> known = shapes.now();
    Rewriter rewriter(draft, *known);
    if (merge(rewriter, [&](ValueRef value) { return earlier[value] == kNone; }) > 0)
        removeOrphans(draft, start->index());
}

}  // namespace

void shareNewParts(Draft& draft, CertainShapes& shapes, const ModelIndex& before) {
    draft.commit();
    mergeAmongNew(draft, shapes, before, mergeEqualWeights);
    mergeAmongNew(draft, shapes, before, mergeEqualNodes);
}

void foldNewNodes(Draft& draft, const ModelIndex& before) {
    draft.commit();
    const ModelIndex& index = draft.index();
    std::unordered_set<NodeId> oldNodes;
    for (const IndexedNode& entry : before.nodes()) oldNodes.insert(entry.node->id);
    const auto isConstant = [&](ValueRef value) { return value == kNone || index.constant(value); };
    std::vector<ValueRef> results;
    bool mayFold = false;
    for (const IndexedNode& entry : index.nodes()) {
        if (oldNodes.contains(entry.node->id) || entry.output(0) == kNone) continue;
        results.push_back(entry.output(0));
        mayFold |= entry.node->isOneOf({"Shape", "Size"}) || std::ranges::all_of(entry.inputs, isConstant);
    }
    if (mayFold) ConstantFolder(draft, {.only = results}).fold();
}

}  // namespace scalpel
