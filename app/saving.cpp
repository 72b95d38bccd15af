#include "app/saving.h"

#include <future>

#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/proof/test_case.h"

namespace scalpel {

std::vector<Option> saveFlags() {
    using enum Parameter::Kind;
    return {
        {"--save-external-data", Word, "[NAME]", "Put the weights in a data file beside the model", "Save"},
        {"--external-data-size-threshold", Word, "BYTES",
         "Keep smaller tensors in the model file (default 1K)", "Save"},
        {"--no-save-all-tensors-to-one-file", Switch, "", "Write one data file for each tensor", "Save"},
        {"--inline-data", Switch, "", "Put all weights in the model file", "Save"}};
}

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

void saveResult(const Invocation& invocation, const Model& model, const Model& original,
                const SaveOptions& options) {
    auto invalidity = std::async(std::launch::async,
                                 [&] { return warnIfInvalid(model, original, invocation.workers, {}); });
    Result<SavedModel> saved = saveModel(model, invocation.word("--output"), options);
    if (!saved && saved.error().kind == ErrorKind::WeightsUnavailable &&
        !invocation.has("--ignore-external-data")) {
        fail(
            "{} Nothing was written. Name the data's folder with --external-data-dir, or save the graph "
            "alone with --ignore-external-data.",
            saved.error().message);
    }
    Report report = orThrow(std::move(saved)).report;
    if (const auto warning = invalidity.get()) report.warnings.push_back(*warning);
    printReport(report);
}

}  // namespace scalpel
