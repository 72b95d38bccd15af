#include "app/command.h"
#include "app/saving.h"

namespace scalpel {
namespace {

int extract(const Invocation& invocation) {
    const SaveOptions options = saveOptions(invocation);
    Edit edit{"extract"};
    if (invocation.has("--inputs")) edit.arguments.set("inputs", invocation.options.words("--inputs"));
    if (invocation.has("--outputs")) edit.arguments.set("outputs", invocation.options.words("--outputs"));
    if (invocation.has("--keep-inputs")) edit.arguments.set("keep_inputs", {});
    const SnapshotPtr original = invocation.load();
    const EditOutcome outcome = orThrow(applyEdit(original, edit));
    printReport(outcome.report);
    requireStillLoading(invocation, {&edit, 1}, std::array{original->model(), outcome.snapshot->model()});
    saveResult(invocation, *outcome.snapshot->model(), *original->model(), options);
    return 0;
}

}  // namespace

Command extractCommand() {
    using enum Parameter::Kind;
    Command command{.name = "extract",
                    .help = "Save a part of a model",
                    .options = {{"--inputs", List, "NAME:[DIMS]:DTYPE",
                                 "The new inputs. The shape and the type may be auto, or left out"},
                                {"--outputs", List, "NAME:DTYPE", "The new outputs"},
                                {"--keep-inputs", Switch, "",
                                 "Also keep the model's own inputs, where the part needs them"}},
                    .writesOutput = true,
                    .run = extract};
    command.options.append_range(saveFlags());
    return command;
}

}  // namespace scalpel
