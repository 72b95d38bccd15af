#include "core/edit/edit.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/rewrite/stored_types.h"

namespace scalpel {

const StringList& Arguments::words(std::string_view key) const {
    static const StringList kNoWords;
    const auto found = entries_.find(key);
    return found == entries_.end() ? kNoWords : found->second;
}

std::string Arguments::word(std::string_view key) const {
    return words(key).empty() ? "" : words(key).back();
}

const std::string& Arguments::required(std::string_view key) const {
    if (words(key).empty()) fail("The parameter {} needs a value.", quote(key));
    return words(key).back();
}

int64_t Arguments::integer(std::string_view key, int64_t fallback) const {
    const auto number = has(key) ? parseInteger(word(key)) : fallback;
    if (!number) fail("The parameter {} must be a whole number, not {}.", quote(key), quote(word(key)));
    return *number;
}

const EditKind& requireEditKind(std::string_view id) {
    const auto kind = std::ranges::find(editKinds(), id, &EditKind::id);
    if (kind != editKinds().end()) return *kind;
    std::vector<std::string_view> ids;
    for (const EditKind& known : editKinds()) ids.push_back(known.id);
    fail("There is no edit called {}.{}", quote(id), suggestNearest(id, ids));
}

Result<EditOutcome> applyStep(const SnapshotPtr& snapshot, std::span<const Edit> edits, size_t step,
                              const Progress& progress) {
    return applyEdit(snapshot, edits[step], progress).transform_error([&](Error error) {
        if (edits.size() > 1 && error.kind != ErrorKind::Cancelled)
            error.message = formatted("Step {} of {} ({}) failed, so none was applied. {}", step + 1,
                                      edits.size(), printable(edits[step].id), error.message);
        return error;
    });
}

Result<std::vector<EditOutcome>> applyEdits(SnapshotPtr snapshot, std::span<const Edit> edits,
                                            const Progress& progress) {
    std::vector<EditOutcome> outcomes;
    while (outcomes.size() < edits.size()) {
        Result<EditOutcome> outcome = applyStep(snapshot, edits, outcomes.size(), progress);
        if (!outcome) return std::unexpected(outcome.error());
        snapshot = outcome->snapshot;
        outcomes.push_back(std::move(*outcome));
    }
    return outcomes;
}

std::string typedName(std::string_view name, const Type& type) {
    const std::string text = toString(Type{type.element, type.shape});
    const size_t bracket = text.find('[');
    return formatted("{}:{}{}", name, type.isKnown() ? text.substr(0, bracket) : "auto",
                     bracket == std::string::npos ? "" : ":" + text.substr(bracket));
}

Result<EditOutcome> applyEdit(const SnapshotPtr& snapshot, const Edit& edit, const Progress& progress) {
    return attempt([&] {
        const EditKind* kind = &requireEditKind(edit.id);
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
