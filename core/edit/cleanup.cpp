#include "core/base/text.h"
#include "core/edit/edit.h"
#include "core/rewrite/unused.h"

namespace scalpel {

void cleanUp(Draft& draft, const Arguments& /*arguments*/) {
    const Removed removed = removeUnused(draft);
    StringList parts;
    if (removed.nodes > 0) parts.push_back(counted(removed.nodes, "node"));
    if (removed.initializers > 0) parts.push_back(counted(removed.initializers, "initializer"));
    if (removed.functions > 0) parts.push_back(counted(removed.functions, "function"));
    draft.report.notes.push_back(parts.empty() ? "Nothing is unused."
                                               : formatted("Removed {}.", join(parts, ", ")));
}

}  // namespace scalpel
