#include "core/workflow/failure_tests.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <regex>

#include "core/base/text.h"
#include "core/edit/edit.h"
#include "core/io/npz.h"
#include "core/io/save.h"
#include "core/model/tensor_values.h"
#include "core/proof/compare.h"
#include "core/target/named_nodes.h"

namespace scalpel {
namespace {

constexpr std::string_view kPolygraphyCandidate = "polygraphy_debug.onnx";

// The library's patterns recurse, so they see only so much of a line.
constexpr size_t kLongestSearchedLine = 4000;

// Names and numbers change as the model shrinks.
std::string withoutParticulars(const std::string& message) {
    static const std::regex kParticular(R"('[^']*'|\d+)");
    return std::regex_replace(message.substr(0, kLongestSearchedLine), kParticular, "");
}

std::vector<Symptom> symptomsOf(const Problems& problems) {
    std::vector<Symptom> symptoms;
    for (const Problem& problem : problems) {
        if (problem.severity == Problem::Severity::Error)
            symptoms.push_back({withoutParticulars(problem.message), problem.message, problem.node});
    }
    return symptoms;
}

// As if a file had given them.
InputSpec specOf(const Data& inputs, const TemporaryFolder& folder) {
    if (inputs.empty()) return {};
    writeInputs(inputs, folder.path() / "inputs.npz");
    return {.files = {folder.path() / "inputs.npz"}};
}

std::vector<Symptom> runCommand(StringList command, const std::optional<std::regex>& pattern,
                                const FedModel& model, const Progress& progress) {
    const auto mentions = [&](std::string_view placeholder) {
        return std::ranges::any_of(command,
                                   [&](const std::string& word) { return word.contains(placeholder); });
    };
    const TemporaryFolder work;
    const bool isInWork = mentions("{}");
    const Path file = isInWork ? work.path() / "candidate.onnx" : Path(kPolygraphyCandidate);
    if (stampOf(file)) fail("{} is in the way. Remove it, or put {{}} in the command.", quote(file.string()));
    const Path inputs = work.path() / "inputs.npz";
    const SaveOptions options{.storage = isInWork ? Storage::Keep : Storage::Inline,
                              .durability = Durability::Scratch};
    orThrow(saveModel(*model.snapshot->model(), file, options, progress));
    const absl::Cleanup removal = [&] {
        std::error_code ignored;
        std::filesystem::remove(file, ignored);
    };
    if (mentions("{inputs}")) writeInputs(model.inputs, inputs);
    for (std::string& word : command)
        word = absl::StrReplaceAll(word, {{"{}", file.string()}, {"{inputs}", inputs.string()}});

    std::string telling;  // The line that matches, or else the last.
    bool matches = false;
    const auto listen = [&](const std::string& line) {
        if (matches) return;
        telling = line.substr(0, kLongestSearchedLine);
        matches = pattern && std::regex_search(telling, *pattern);
    };
    const ProgramEnd end = runProgram(command, listen, progress);
    if (pattern ? !matches : end.kind == ProgramEnd::Kind::Succeeded) return {};
    const std::vector<NodeRef> mentioned = NamedNodes(model.snapshot, progress).locate({}, {}, telling);
    return {{pattern ? "" : end.cause,
             formatted("The command ends with {}{}{}", end.cause, telling.empty() ? "." : ": ",
                       elide(printable(telling), 300)),
             mentioned.empty() ? kNone : mentioned.front()}};
}

}  // namespace

void writeInputs(const Data& inputs, const Path& npz) {
    std::vector<TensorPtr> tensors;
    for (const Datum& datum : inputs) {
        if (datum.tensor()) tensors.push_back(withName(datum.tensor(), datum.name));
    }
    writeNpz(tensors, npz);
}

FailureTest refusalTest(const Target& target, const std::optional<CompileRequest>& compiler) {
    return [=, finder = std::make_shared<ProblemFinder>()](const FedModel& model, const Progress& progress) {
        if (!compiler || target.isOwnRuntime)
            return symptomsOf(checkModel(*finder, model.snapshot, &target, LoadedWeights::All, progress));
        const TemporaryFolder work;
        const std::vector<InputProfile> profiles =
            makeProfiles(model.snapshot->index(), {.inputs = specOf(model.inputs, work)});
        return symptomsOf(askCompiler(model.snapshot, target, profiles, compiler->setup, progress).problems);
    };
}

FailureTest comparisonTest(const std::vector<Edit>& edits, const Samples& samples) {
    return [=](const FedModel& model, const Progress& progress) -> std::vector<Symptom> {
        const TemporaryFolder work;
        CompareOptions options{.inputs = specOf(model.inputs, work),
                               .history = {model.snapshot->model()},
                               .triesLoading = false};
        const auto outcomes = applyEdits(model.snapshot, edits, progress);
        progress.throwIfCancelled();
        if (!outcomes) return {{withoutParticulars(outcomes.error().message), outcomes.error().message}};
        for (const EditOutcome& outcome : *outcomes) options.history.push_back(outcome.snapshot->model());
        const SnapshotPtr edited = outcomes->empty() ? model.snapshot : outcomes->back().snapshot;
        options.tolerance = samples.toleranceOr(usualTolerance(*model.snapshot, *edited, progress));
        options.tolerance.ownAtols = options.tolerance.ownRtols = {};
        const auto comparison =
            attempt([&] { return compareModels(model.snapshot, edited, options, progress); });
        progress.throwIfCancelled();
        if (!comparison) return {{"not compared", comparison.error().message}};
        if (!comparison->differs()) return {};
        const ValueRef first = comparison->firstDivergence;
        const ValueRef original =
            first == kNone ? kNone
                           : model.snapshot->index().lookUp(kMainScope, edited->index().value(first).name);
        return {{comparison->failure.empty() ? "differs" : "does not run",
                 split(comparison->verdict(edited->index()), '\n').front(),
                 original == kNone ? kNone : model.snapshot->index().value(original).producer}};
    };
}

FailureTest commandTest(const StringList& command, const std::optional<std::string>& pattern) {
    if (command.empty()) fail("The command is empty.");
    std::optional<std::regex> expression;
    if (pattern && !attempt([&] { expression.emplace(*pattern); }))
        fail("{} is not a regular expression.", quote(*pattern));
    return [=](const FedModel& model, const Progress& progress) {
        return runCommand(command, expression, model, progress);
    };
}

}  // namespace scalpel
