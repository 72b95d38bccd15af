#include <algorithm>

#include "core/analysis/problems/problems.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"

namespace scalpel {
namespace {

void dropStaleTypes(Draft& draft) {
    const ModelIndex& index = draft.index();
    size_t changed = 0;
    for (ScopeRef scope = 0; scope < std::ssize(index.scopes()); ++scope) {
        const Graph& graph = *index.scope(scope).graph;
        const auto isWrong = [&](const ValueInfo& info) {
            const ValueRef value = index.lookUp(scope, info.name);
            return value != kNone && isStale(draft.shapes(), value, info.type);
        };
        if (std::ranges::any_of(graph.valueInfos, isWrong))
            changed += std::erase_if(draft.graph(scope).valueInfos, isWrong);
        for (const auto list : {&Graph::inputs, &Graph::outputs}) {
            for (size_t i = 0; i < (graph.*list).size(); ++i) {
                const ValueInfo& info = (graph.*list)[i];
                const Type real = draft.shapes().type(index.lookUp(scope, info.name));
                const bool isIncomplete = scope == kMainScope && (!info.type.isKnown() || !info.type.shape) &&
                                          real.isKnown() && real != info.type;
                if (!isWrong(info) && !isIncomplete) continue;
                (draft.graph(scope).*list)[i].type = real;
                ++changed;
            }
        }
    }
    draft.report.notes.push_back(formatted("Dropped or corrected {}.", counted(changed, "declaration")));
}

}  // namespace

EditKind dropStaleTypesEdit() {
    return Declaration<>(
               {.id = "drop_stale_types",
                .title = "Drop stale shapes",
                .help = "Drop the stored types that cannot be true, and correct those of the outputs",
                .reach = Reach::Pass,
                .flag = "--drop-stale-shapes"})
        .appliedBy(dropStaleTypes);
}

}  // namespace scalpel
