#include "core/workflow/saving.h"

#include <future>

#include "core/analysis/validity.h"
#include "core/workflow/editing.h"

namespace scalpel {

Result<SavedModel> saveAndCheck(const SaveRequest& request, Workers& workers, const Progress& progress) {
    const auto check = [&]() -> std::optional<std::string> {
        if (request.isKnownValid) return std::nullopt;
        // Once the file is written, a cancel only skips the check.
        const auto warning = attempt(
            [&] { return warnIfInvalid(*request.model, *request.original, workers, {progress.stop}); });
        return warning.value_or(std::nullopt);
    };
    auto invalidity = std::async(std::launch::async, check);
    Result<SavedModel> saved = saveModel(*request.model, request.target, request.options, progress);
    const std::optional<std::string> warning = invalidity.get();
    if (saved && warning) saved->report.warnings.push_back(*warning);
    return saved;
}

Report saveParts(const SnapshotPtr& whole, std::span<const PartToSave> parts, const SaveOptions& options,
                 const Progress& progress) {
    Report report;
    const auto keepWarnings = [&](const Report& told) { report.warnings.append_range(told.warnings); };
    std::vector<SaveRequest> requests;
    for (const PartToSave& part : parts) {
        const EditedModel cut = editAndVerify(whole, {{part.cut}}, keepWarnings, progress);
        requests.push_back({cut.result->model(), whole->model(), part.target, options});
    }
    for (const SaveRequest& request : requests)
        report.add(orThrow(saveAndCheck(request, whole->workers(), progress)).report);
    return report;
}

}  // namespace scalpel
