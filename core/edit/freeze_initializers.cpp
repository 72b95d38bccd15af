#include <algorithm>

#include "core/base/text.h"
#include "core/edit/edit.h"

namespace scalpel {

void freezeInitializers(Draft& draft, const Arguments& /*arguments*/) {
    const ModelIndex& index = draft.index();
    const auto isOverridable = [&](const ValueInfo& input) {
        return index.isOverridable(index.lookUp(kMainScope, input.name));
    };
    const auto count = std::ranges::count_if(index.model()->graph->inputs, isOverridable);
    if (count > 0) std::erase_if(draft.graph(kMainScope).inputs, isOverridable);
    draft.report.notes.push_back(formatted("Made {} constant.", counted(count, "overridable initializer")));
}

}  // namespace scalpel
