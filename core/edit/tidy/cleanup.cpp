#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

void cleanUp(Draft& draft) {
    const Removed removed = removeUnused(draft);
    StringList parts;
    if (removed.nodes > 0) parts.push_back(counted(removed.nodes, "node"));
    if (removed.initializers > 0) parts.push_back(counted(removed.initializers, "initializer"));
    if (removed.functions > 0) parts.push_back(counted(removed.functions, "function"));
    draft.report.notes.push_back(parts.empty() ? "Nothing is unused."
                                               : formatted("Removed {}.", join(parts, ", ")));
}

}  // namespace

EditKind cleanupEdit() {
    return Declaration<>({.id = "cleanup",
                          .title = "Remove unused",
                          .help = "Remove the nodes, initializers and functions that no output needs",
                          .reach = Reach::Pass})
        .appliedBy(cleanUp);
}

}  // namespace scalpel
