
#include "app/edit_flags.h"
#include "app/proving.h"
#include "app/saving.h"
#include "app/targeting.h"
#include "core/base/text.h"
#include "core/edit/recipe.h"
#include "ui/kit/built_in.h"

namespace scalpel {
namespace {

std::vector<Edit> requestedEdits(const Invocation& invocation) {
    std::vector<Edit> edits;
    if (invocation.has("--recipe")) edits = readRecipe(invocation.word("--recipe")).steps;
    edits.append_range(editsFromFlags(invocation));
    return edits;
}

std::optional<FitRequest> requestedFit(const Invocation& invocation) {
    const std::optional<CompileRequest> compiler = compileRequest(invocation, invocation.word("--output"));
    if (invocation.has("--for-target"))
        return FitRequest{loadTarget(invocation.word("--for-target")), compiler};
    if (compiler) fail("--compile needs --for-target.");
    return std::nullopt;
}

// Before anything is written, so that a bad name leaves no half result.
void requireRecipeTarget(const Invocation& invocation, const Path& path) {
    for (const Path& model : {invocation.models.front(), Path(invocation.word("--output"))}) {
        if (path.empty() ||
            std::filesystem::weakly_canonical(path) == std::filesystem::weakly_canonical(model))
            fail("The recipe needs a file of its own, not {}.", quote(path.string()));
    }
    prepareTarget(path);
}

int edit(const Invocation& invocation) {
    if (invocation.has("--shape-inference") && invocation.has("--no-shape-inference")) {
        fail("--shape-inference and --no-shape-inference contradict each other.");
    }
    const EditRequest request{.edits = requestedEdits(invocation),
                              .samples = samplesFrom(invocation),
                              .isStrict = invocation.has("--strict"),
                              .verifies = invocation.has("--verify"),
                              .fit = requestedFit(invocation)};
    const Path recipePath = invocation.word("--save-recipe");
    if (invocation.has("--save-recipe")) requireRecipeTarget(invocation, recipePath);
    const std::optional<EditedModel> edited = editAndSave(invocation, request);
    if (!edited) return 1;
    if (invocation.has("--save-recipe"))
        writeRecipe({edited->edits, invocation.models.front().filename()}, recipePath);
    return 0;
}

}  // namespace

Command editCommand() {
    using enum Parameter::Kind;
    Command command{.name = "edit",
                    .help = "Apply edits, in the order listed here, and save",
                    .options = {{"--recipe", Word, "F.json", "Replay a recipe first", "Options"}},
                    .writesOutput = true,
                    .run = edit};
    command.options.append_range(editFlags());
    command.options.insert(
        command.options.end(),
        {{"--partitioning", Word, "basic|recursive", "Accepted; a failure to fold is always kept local",
          "Edits"},
         {"--no-shape-inference", Switch, "", "Store no shapes, which is the default", "Edits"},
         {"--for-target", Word, kTargetPlaceholder,
          "Last, cure what this target refuses and compare. If it would still refuse, write nothing and exit "
          "with 1",
          "Edits"},
         {"--verify", Switch, "",
          "Compare with the original, and on a mismatch write nothing and exit with 1", "Edits"},
         {"--strict", Switch, "", "Fail if an error makes a pass skip a part of the model", "Edits"},
         {"--save-recipe", Word, "F.json", "Also write the edits as a recipe", "Save"}});
    for (const auto flags : {compilerFlags, saveFlags, inputFlags, toleranceFlags})
        command.options.append_range(flags());
    return command;
}

}  // namespace scalpel
