#include "app/saving.h"

#include <iostream>

#include "app/proving.h"
#include "app/targeting.h"
#include "core/base/text.h"
#include "core/proof/test_case.h"
#include "core/workflow/saving.h"

namespace scalpel {
namespace {

SaveOptions saveOptions(const Invocation& invocation) {
    SaveOptions options{.dataName = invocation.word("--save-external-data"),
                        .source = modelFileOf(invocation.models.front())};
    for (const char* flag :
         {"--save-external-data", "--external-data-size-threshold", "--no-save-all-tensors-to-one-file"}) {
        if (!invocation.has(flag)) continue;
        if (invocation.has("--inline-data")) fail("--inline-data and {} contradict each other.", flag);
        options.storage = Storage::External;
        options.oneDataFile = !invocation.has("--no-save-all-tensors-to-one-file");
    }
    if (invocation.has("--inline-data")) options.storage = Storage::Inline;
    if (invocation.has("--external-data-size-threshold"))
        options.threshold = parseByteCount(invocation.word("--external-data-size-threshold"));
    return options;
}

void save(const Invocation& invocation, const EditedModel& edited, const SaveOptions& options) {
    const SaveRequest request{edited.result->model(), edited.original->model(), invocation.word("--output"),
                              options, edited.isKnownValid};
    Result<SavedModel> saved = saveAndCheck(request, invocation.workers, {});
    const bool lacksWeights = !saved && saved.error().kind == ErrorKind::WeightsUnavailable;
    if (lacksWeights && !invocation.has("--ignore-external-data")) {
        fail(
            "{} Nothing was written. Name the data's folder with --external-data-dir, or save the graph "
            "alone with --ignore-external-data.",
            saved.error().message);
    }
    printReport(orThrow(std::move(saved)).report);
}

}  // namespace

std::vector<Option> saveFlags() {
    using enum Parameter::Kind;
    return {
        {"--save-external-data", Word, "[NAME]", "Put the weights in a data file beside the model", "Save"},
        {"--external-data-size-threshold", Word, "BYTES",
         "Keep smaller tensors in the model file (default 1K)", "Save"},
        {"--no-save-all-tensors-to-one-file", Switch, "", "Write one data file for each tensor", "Save"},
        {"--inline-data", Switch, "", "Put all weights in the model file", "Save"},
        {"--no-load-check", Switch, "", "Save without asking whether the model is still valid and loads",
         "Save"}};
}

std::optional<EditedModel> editAndSave(const Invocation& invocation, EditRequest request) {
    const SaveOptions options = saveOptions(invocation);
    request.checksResult = !invocation.has("--no-load-check");
    EditedModel edited = editAndVerify(invocation.load(), request, printReport, {});
    if (!edited.damage.empty())
        fail("{}\nNothing was written. To save it all the same, add --no-load-check.", edited.damage);
    if (edited.comparison) std::cerr << formatComparison(*edited.comparison, edited.result->index());
    const bool isRefused = edited.fitting && !edited.fitting->fits();
    if (edited.fitting) printBasis(edited.fitting->verdict);
    if (edited.fitting) printWhatIsLeft(*edited.fitting);
    const bool differs = edited.comparison && !edited.comparison->matches();
    if (edited.fitting && !isRefused && !differs)
        std::cerr << formatted("The model fits {}.\n", edited.fitting->verdict.judge.name);
    if (isRefused || differs) {
        std::cerr << "Nothing was written.\n";
        return std::nullopt;
    }
    save(invocation, edited, options);
    return edited;
}

}  // namespace scalpel
