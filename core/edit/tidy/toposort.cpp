#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/model/address.h"

namespace scalpel {
namespace {

void sortNodes(Draft& draft) {
    const ModelIndex& index = draft.index();
    size_t sorted = 0;
    for (ScopeRef ref = 0; ref < std::ssize(index.scopes()); ++ref) {
        const Scope& scope = index.scope(ref);
        if (scope.hasCycle)
            fail("The nodes of {} cannot be sorted: they form a cycle.", describeScope(index, ref));
        if (scope.order == scope.nodes) continue;
        draft.reorder(ref, scope.order);
        ++sorted;
    }
    draft.report.notes.push_back(sorted == 0
                                     ? "The nodes were in order."
                                     : formatted("Sorted the nodes of {}.", counted(sorted, "graph")));
}

}  // namespace

EditKind toposortEdit() {
    return Declaration<>({.id = "toposort",
                          .title = "Sort nodes",
                          .help = "Store every node after the nodes that it reads from",
                          .reach = Reach::Pass})
        .appliedBy(sortNodes);
}

}  // namespace scalpel
