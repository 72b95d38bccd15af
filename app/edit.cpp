#include <algorithm>
#include <iostream>
#include <set>

#include "app/proving.h"
#include "app/saving.h"
#include "core/base/text.h"
#include "core/edit/recipe.h"
#include "core/proof/calibrate.h"

namespace scalpel {
namespace {

std::vector<Edit> requestedEdits(const Invocation& invocation) {
    std::vector<Edit> edits =
        invocation.has("--recipe") ? readRecipe(invocation.word("--recipe")).steps : std::vector<Edit>();
    std::map<std::string_view, std::string_view>
        idle;  // A flag that no wanted edit has taken, and what it needs.
    std::set<std::string_view> taken;
    for (const EditKind& kind : editKinds()) {
        Edit edit{std::string(kind.id)};
        bool isWanted = !kind.flag.empty() && invocation.has(kind.flag);
        std::vector<std::string_view> given;
        for (const Parameter& parameter : kind.parameters) {
            if (parameter.flag.empty() || !invocation.has(parameter.flag)) continue;
            edit.arguments.set(std::string(parameter.key), invocation.options.words(parameter.flag));
            isWanted |= parameter.startsEdit;
            given.push_back(parameter.flag);
            idle.emplace(parameter.flag, kind.flag.empty() ? kind.parameters.front().flag : kind.flag);
        }
        if (!isWanted) continue;
        taken.insert_range(given);
        edits.push_back(std::move(edit));
    }
    for (const auto& [flag, needed] : idle) {
        if (!taken.contains(flag)) fail("{} has no effect without {}.", flag, needed);
    }
    return edits;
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

int editAndSave(const Invocation& invocation) {
    if (invocation.has("--shape-inference") && invocation.has("--no-shape-inference")) {
        fail("--shape-inference and --no-shape-inference contradict each other.");
    }
    std::vector<Edit> edits = requestedEdits(invocation);
    const bool calibrates = invocation.has("--fp16-calibrate");
    if (calibrates && !invocation.has("--fp-to-fp16"))
        fail("--fp16-calibrate has no effect without --fp-to-fp16.");
    const bool halves = std::ranges::contains(edits, "fp16", &Edit::id);
    CompareOptions proof{inputSpec(invocation),
                         toleranceFrom(invocation, halves ? kHalfTolerance : Tolerance())};
    const SaveOptions options = saveOptions(invocation);
    const Path recipePath = invocation.word("--save-recipe");
    if (invocation.has("--save-recipe")) requireRecipeTarget(invocation, recipePath);
    const SnapshotPtr original = invocation.load();
    SnapshotPtr snapshot = original;
    std::vector<ModelPtr> states = {original->model()};
    const Edit* calibrated = calibrates ? &std::ranges::find_last(edits, "fp16", &Edit::id).front() : nullptr;
    for (Edit& edit : edits) {
        Report calibration;
        if (&edit == calibrated) edit = calibrateHalf(snapshot, edit, proof, calibration, {});
        printReport(calibration);
        const EditOutcome outcome = orThrow(applyStep(snapshot, edits, &edit - edits.data()));
        if (invocation.has("--strict") && !outcome.skipped.empty())
            throw Failure(join(outcome.skipped, "\n"));
        printReport(outcome.report);
        snapshot = outcome.snapshot;
        states.push_back(snapshot->model());
    }
    requireStillValid(invocation, edits, states);
    if (invocation.has("--verify")) {
        proof.history = states;
        const Comparison comparison = compareModels(original, snapshot, proof, {});
        printReport(comparison.report);
        std::cerr << formatComparison(comparison, snapshot->index())
                  << (comparison.matches() ? "" : "Nothing was written.\n");
        if (!comparison.matches()) return 1;
    } else {
        requireStillLoading(invocation, edits, states);
    }
    saveResult(invocation, *snapshot->model(), *original->model(), options);
    if (invocation.has("--save-recipe"))
        writeRecipe({edits, invocation.models.front().filename()}, recipePath);
    return 0;
}

}  // namespace

Command editCommand() {
    using enum Parameter::Kind;
    Command command{.name = "edit",
                    .help = "Apply edits, in the order listed here, and save",
                    .options = {{"--recipe", Word, "F.json", "Replay a recipe first", "Edits"}},
                    .writesOutput = true,
                    .run = editAndSave};
    for (const EditKind& kind : editKinds()) {
        if (!kind.flag.empty()) command.options.push_back({kind.flag, Switch, "", kind.help, "Edits"});
        for (const Parameter& p : kind.parameters) {
            if (!p.flag.empty() && !std::ranges::contains(command.options, p.flag, &Option::flag))
                command.options.push_back({p.flag, p.kind, p.placeholder, p.help, "Edits"});
        }
    }
    command.options.insert(
        command.options.end(),
        {{"--partitioning", Word, "basic|recursive", "Accepted; a failure to fold is always kept local",
          "Edits"},
         {"--no-shape-inference", Switch, "", "Store no shapes, which is the default", "Edits"},
         {"--fp16-calibrate", Switch, "",
          "Also keep in FP32 what the sample inputs need to meet the tolerance", "Edits"},
         {"--verify", Switch, "",
          "Compare with the original, and on a mismatch write nothing and exit with 1", "Edits"},
         {"--strict", Switch, "", "Fail if an error makes a pass skip a part of the model", "Edits"},
         {"--save-recipe", Word, "F.json", "Also write the edits as a recipe", "Save"}});
    for (const auto flags : {saveFlags, inputFlags, toleranceFlags}) command.options.append_range(flags());
    return command;
}

}  // namespace scalpel
