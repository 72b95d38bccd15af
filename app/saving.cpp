#include "app/saving.h"

#include <algorithm>
#include <future>

#include "core/analysis/load_regression.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/proof/test_case.h"
#include "core/runtime/runtime_types.h"

namespace scalpel {
namespace {

constexpr std::string_view kNothingWritten =
    "Nothing was written. To save it all the same, add --no-load-check.";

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

void requireStillLoading(const Invocation& invocation, std::span<const Edit> edits,
                         std::span<const ModelPtr> states) {
    // The conversion to such an opset has warned already.
    const bool isTooNew = opsetVersion(states.back()->opsets, "") > kNewestRuntimeOpset;
    if (isTooNew || invocation.has("--no-load-check")) return;
    const auto verdict = findLoadRegression(states, invocation.workers, {});
    if (!verdict) {
        printReport({.warnings = {"It is not known whether ONNX Runtime still loads the model. " +
                                  verdict.error().message}});
        return;
    }
    const std::optional<LoadRegression>& regression = *verdict;
    if (!regression) return;
    const EditKind& culprit = requireEditKind(edits[regression->step].id);
    const std::string message =
        formatted("The model loaded before the step {}. {}", quote(culprit.title), regression->failure);
    // Surgery may well be for another runtime, or the first half of a job.
    if (culprit.reach != EditKind::Reach::ByHand) fail("{}\n{}", message, kNothingWritten);
    printReport({.warnings = {message}});
}

void requireStillValid(const Invocation& invocation, std::span<const Edit> edits,
                       std::span<const ModelPtr> states) {
    const auto isPass = [](const Edit& edit) { return requireEditKind(edit.id).isPass(); };
    if (invocation.has("--no-load-check") || std::ranges::none_of(edits, isPass)) return;
    const auto complaint = findInvalidity(*states.back(), invocation.workers, {}).value_or(std::nullopt);
    if (!complaint) return;
    for (size_t step = edits.size(); step-- > 0;) {
        const auto earlier = findInvalidity(*states[step], invocation.workers, {});
        if (!earlier || *earlier) continue;
        if (!isPass(edits[step])) return;
        fail("ONNX's checker took the model before the step {}, and now refuses it: {}\n{}",
             quote(requireEditKind(edits[step].id).title), trim(*complaint), kNothingWritten);
    }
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
