#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"

namespace scalpel {
namespace {

void freezeInitializers(Draft& draft) {
    const ModelIndex& index = draft.index();
    const auto isOverridable = [&](const ValueInfo& input) {
        return index.isOverridable(index.lookUp(kMainScope, input.name));
    };
    const auto count = std::ranges::count_if(index.model()->graph->inputs, isOverridable);
    if (count > 0) std::erase_if(draft.graph(kMainScope).inputs, isOverridable);
    draft.report.notes.push_back(formatted("Made {} constant.", counted(count, "overridable initializer")));
}

}  // namespace

EditKind freezeInitializersEdit() {
    return Declaration<>({.id = "freeze_initializers",
                          .title = "Freeze initializers",
                          .help = "Make the initializers that a caller may override constant",
                          .reach = Reach::Pass})
        .appliedBy(freezeInitializers);
}

}  // namespace scalpel
