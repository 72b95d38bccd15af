#include "core/edit/edit.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/stored_types.h"

namespace scalpel {

const Words& Arguments::words(std::string_view key) const {
    static const Words kNoWords;
    const auto found = entries_.find(key);
    return found == entries_.end() ? kNoWords : found->second;
}

std::string Arguments::word(std::string_view key) const {
    return words(key).empty() ? "" : words(key).back();
}

Result<EditOutcome> applyEdit(const SnapshotPtr& snapshot, const Edit& edit, const Progress& progress) {
    return attempt([&] {
        const auto kind = std::ranges::find(editKinds(), edit.id, &EditKind::id);
        if (kind == editKinds().end()) fail("There is no edit called {}.", quote(edit.id));
        for (const auto& [key, words] : edit.arguments.entries()) {
            if (!std::ranges::contains(kind->parameters, key, &Parameter::key)) {
                fail("The edit {} has no parameter {}.", quote(edit.id), quote(key));
            }
        }
        Draft draft(snapshot, progress);
        draft.title = kind->title;
        kind->apply(draft, edit.arguments);
        draft.commit();
        if (kind->changesTypes) refreshStoredTypes(draft, *snapshot);
        draft.report.warnings.append_range(draft.skipped);
        return EditOutcome{draft.snapshot(), std::move(draft.title), std::move(draft.report),
                           std::move(draft.skipped)};
    });
}

}  // namespace scalpel
