#include "core/edit/edit.h"

#include "core/base/text.h"
#include "core/proof/samples.h"
#include "core/rewrite/stored_types.h"

namespace scalpel {
namespace {

void requireFittingKeys(const EditKind& kind, const Arguments& arguments) {
    for (const auto& [key, words] : arguments.entries()) {
        if (!kind.parameter(key)) fail("The edit {} has no parameter {}.", quote(kind.id), quote(key));
    }
    for (const Parameter& parameter : kind.parameters) {
        if (parameter.isRequired && arguments.words(parameter.key).empty())
            fail("The parameter {} needs a value.", quote(parameter.key));
    }
}

}  // namespace

Result<EditOutcome> applyEdit(const SnapshotPtr& snapshot, const Edit& edit, const Progress& progress,
                              const Samples* samples) {
    return attempt([&] {
        const EditKind& kind = requireEditKind(edit.id);
        requireFittingKeys(kind, edit.arguments);
        Edit recorded = edit;
        if (kind.record) kind.record(recorded.arguments);
        Draft draft(snapshot, progress);
        draft.title = kind.title;
        kind.apply(draft, {samples ? *samples : Samples(), recorded.arguments});
        draft.commit();
        if (kind.changesTypes) refreshStoredTypes(draft, *snapshot);
        Report report = std::move(draft.report);
        report.warnings.append_range(draft.skipped);
        return EditOutcome{draft.snapshot(), std::move(recorded), std::move(draft.title), std::move(report),
                           std::move(draft.skipped)};
    });
}

Result<EditOutcome> applyStep(const SnapshotPtr& snapshot, std::span<const Edit> edits, size_t step,
                              const Progress& progress, const Samples* samples) {
    return applyEdit(snapshot, edits[step], progress, samples).transform_error([&](Error error) {
        if (edits.size() > 1 && error.kind != ErrorKind::Cancelled)
            error.message = formatted("Step {} of {} ({}) failed, so none was applied. {}", step + 1,
                                      edits.size(), printable(edits[step].id), error.message);
        return error;
    });
}

Result<std::vector<EditOutcome>> applyEdits(SnapshotPtr snapshot, std::span<const Edit> edits,
                                            const Progress& progress, const Samples* samples) {
    std::vector<EditOutcome> outcomes;
    while (outcomes.size() < edits.size()) {
        Result<EditOutcome> outcome = applyStep(snapshot, edits, outcomes.size(), progress, samples);
        if (!outcome) return std::unexpected(outcome.error());
        snapshot = outcome->snapshot;
        outcomes.push_back(std::move(*outcome));
    }
    return outcomes;
}

std::string typedName(std::string_view name, const Type& type) {
    const std::string text = toString(Type{type.element, type.shape});
    const size_t bracket = text.find('[');
    const std::string element = type.isKnown() ? text.substr(0, bracket) : "auto";
    if (bracket == std::string::npos) return formatted("{}:{}", name, element);
    return formatted("{}:{}:{}", name, element, text.substr(bracket));
}

}  // namespace scalpel
