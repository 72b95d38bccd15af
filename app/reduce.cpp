#include "app/proving.h"
#include "app/targeting.h"
#include "core/base/text.h"
#include "core/edit/recipe.h"
#include "core/workflow/reducing.h"
#include "ui/kit/built_in.h"

namespace scalpel {
namespace {

FailureTest requestedTest(const Invocation& invocation) {
    const auto given = std::ranges::count_if(std::array{"--target", "--recipe", "--check"},
                                             [&](const char* flag) { return invocation.has(flag); });
    if (given != 1) fail("Say what the failure is, with one of --target, --recipe and --check.");
    if (invocation.has("--fail-regex") && !invocation.has("--check"))
        fail("--fail-regex has no effect without --check.");
    if (invocation.has("--compile") && !invocation.has("--target")) fail("--compile needs --target.");
    std::optional<CompileRequest> compiler = compileRequest(invocation, invocation.models.front());
    if (compiler) compiler->setup.onStage = nullptr;
    if (invocation.has("--target")) return refusalTest(loadTarget(invocation.word("--target")), compiler);
    if (invocation.has("--recipe"))
        return comparisonTest(readRecipe(invocation.word("--recipe")).steps, samplesFrom(invocation));
    const auto pattern =
        invocation.has("--fail-regex") ? std::optional(invocation.word("--fail-regex")) : std::nullopt;
    return commandTest(invocation.options.words("--check"), pattern);
}

int reduce(const Invocation& invocation) {
    const FailureTest test = requestedTest(invocation);
    prepareTarget(invocation.word("--output"));
    const auto tell = [](size_t nodes, bool fails) {
        std::cerr << formatted("With {}: {}\n", counted(nodes, "node"), fails ? "fails" : "does not fail so");
    };
    const std::optional<Reduction> reduction =
        reduceModel(invocation.load(), inputSpec(invocation), test, tell, {});
    if (!reduction) {
        std::cerr << "The model does not fail, so there is nothing to reduce. Nothing was written.\n";
        return 1;
    }
    printReport(reduction->report);
    printReport(saveReduction(*reduction, invocation.word("--output"), {}));
    return 0;
}

}  // namespace

Command reduceCommand() {
    using enum Parameter::Kind;
    Command command{
        .name = "reduce",
        .help = "Shrink a model to the fewest nodes that fail in the same way",
        .options = {{"--target", Word, kTargetPlaceholder,
                     "The failure is that this target refuses the model"},
                    {"--recipe", Word, "F.json", "The failure is that this recipe changes the results"},
                    {"--fail-regex", Word, "R",
                     "The command fails if it prints this, whatever its exit status"},
                    {.flag = "--check",
                     .kind = List,
                     .placeholder = "COMMAND",
                     .help = "The failure is that of this command, which comes last. {} is the model, and "
                             "{inputs} its inputs",
                     .takesTheRest = true}},
        .writesOutput = true,
        .run = reduce};
    for (const auto flags : {compilerFlags, inputFlags, toleranceFlags})
        command.options.append_range(flags());
    std::erase_if(command.options, [](const Option& option) {
        return option.flag == "--min-shapes" || option.flag == "--max-shapes";
    });
    return command;
}

}  // namespace scalpel
