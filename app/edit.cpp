#include <future>

#include "app/command.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/io/save.h"

namespace scalpel {
namespace {

std::vector<Edit> requestedEdits(const Invocation& invocation) {
    std::vector<Edit> edits;
    for (const EditKind& kind : editKinds()) {
        Edit edit{std::string(kind.id)};
        bool isWanted = !kind.flag.empty() && invocation.has(kind.flag);
        std::string_view modifier;
        for (const Parameter& parameter : kind.parameters) {
            if (!invocation.has(parameter.flag)) continue;
            edit.arguments.set(std::string(parameter.key), invocation.options.words(parameter.flag));
            isWanted |= parameter.startsEdit;
            modifier = parameter.flag;
        }
        if (!isWanted && !modifier.empty()) {
            fail("{} has no effect without {}.", modifier,
                 kind.flag.empty() ? kind.parameters.front().flag : kind.flag);
        }
        if (isWanted) edits.push_back(std::move(edit));
    }
    return edits;
}

SaveOptions saveOptions(const Invocation& invocation) {
    SaveOptions options{.dataName = invocation.word("--save-external-data"),
                        .source = invocation.models.front()};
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

int editAndSave(const Invocation& invocation) {
    if (invocation.has("--shape-inference") && invocation.has("--no-shape-inference")) {
        fail("--shape-inference and --no-shape-inference contradict each other.");
    }
    const std::vector<Edit> edits = requestedEdits(invocation);
    const SaveOptions options = saveOptions(invocation);
    SnapshotPtr snapshot = invocation.load();
    const ModelPtr original = snapshot->model();
    for (const Edit& edit : edits) {
        const EditOutcome outcome = orThrow(applyEdit(snapshot, edit));
        if (invocation.has("--strict") && !outcome.skipped.empty())
            throw Failure(join(outcome.skipped, "\n"));
        printReport(outcome.report);
        snapshot = outcome.snapshot;
    }

    auto invalidity = std::async(std::launch::async, [&] {
        return warnIfInvalid(*snapshot->model(), *original, invocation.workers, {});
    });
    Result<SavedModel> saved = saveModel(*snapshot->model(), invocation.word("--output"), options);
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
    return 0;
}

}  // namespace

Command editCommand() {
    using enum Parameter::Kind;
    Command command{.name = "edit",
                    .help = "Apply edits, in the order listed here, and save",
                    .writesOutput = true,
                    .run = editAndSave};
    for (const EditKind& kind : editKinds()) {
        if (!kind.flag.empty()) command.options.push_back({kind.flag, Switch, "", kind.help, "Edits"});
        for (const Parameter& p : kind.parameters)
            command.options.push_back({p.flag, p.kind, p.placeholder, p.help, "Edits"});
    }
    command.options.insert(
        command.options.end(),
        {{"--partitioning", Word, "basic|recursive", "Accepted; a failure to fold is always kept local",
          "Edits"},
         {"--no-shape-inference", Switch, "", "Store no shapes, which is the default", "Edits"},
         {"--strict", Switch, "", "Fail if an error makes a pass skip a part of the model", "Edits"},
         {"--save-external-data", Word, "[NAME]", "Put the weights in a data file beside the model", "Save"},
         {"--external-data-size-threshold", Word, "BYTES",
          "Keep smaller tensors in the model file (default 1K)", "Save"},
         {"--no-save-all-tensors-to-one-file", Switch, "", "Write one data file for each tensor", "Save"},
         {"--inline-data", Switch, "", "Put all weights in the model file", "Save"}});
    return command;
}

}  // namespace scalpel
