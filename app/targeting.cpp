#include "app/targeting.h"

#include "app/edit_flags.h"
#include "app/proving.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "ui/kit/built_in.h"

namespace scalpel {
namespace {

constexpr size_t kMostListedProblems = 12;

InputShapes shapesAfter(const Invocation& invocation, std::string_view flag) {
    InputShapes shapes;
    for (const std::string& word : invocation.options.words(flag)) shapes.push_back(parseInputShape(word));
    return shapes;
}

}  // namespace

std::vector<Option> compilerFlags() {
    using enum Parameter::Kind;
    return {
        {"--compile", Switch, "", "Ask the target's own compiler, in place of its table", "Compiler"},
        {"--python", Word, "P", "The Python that has the compiler (default python3)", "Compiler"},
        {"--compile-timeout", Word, "SECONDS", "Stop the compiler after so long (default 3600)", "Compiler"},
        {"--min-shapes", List, "INPUT:[DIMS]",
         "The least shapes to compile for (default: those of the inputs)", "Compiler"},
        {"--max-shapes", List, "INPUT:[DIMS]", "The largest (default: each open dimension doubled)",
         "Compiler"}};
}

std::optional<CompileRequest> compileRequest(const Invocation& invocation, const Path& model) {
    if (!invocation.has("--compile")) {
        for (const Option& option : compilerFlags()) {
            if (invocation.has(option.flag)) fail("{} has no effect without --compile.", option.flag);
        }
        return std::nullopt;
    }
    CompilerSetup setup{.builtInScripts = adapterScripts(),
                        .modelName = model.string(),
                        .onStage = [](const std::string& stage) { std::cerr << stage << "…\n"; }};
    if (invocation.has("--python")) setup.python = invocation.word("--python");
    setup.timeout = std::chrono::seconds(invocation.integer("--compile-timeout", setup.timeout.count(), 1));
    return CompileRequest{setup, inputSpec(invocation), shapesAfter(invocation, "--min-shapes"),
                          shapesAfter(invocation, "--max-shapes")};
}

ScopeRef scopeOf(const ModelIndex& index, const Problem& problem) {
    if (problem.node != kNone) return index.node(problem.node).scope;
    return problem.value == kNone ? kMainScope : index.value(problem.value).scope;
}

const char* severityOf(const Problem& problem) {
    return problem.severity == Problem::Severity::Error ? "error" : "warning";
}

std::string formatProblem(const ModelIndex& index, const Problem& problem) {
    std::string text = formatted("{}: {}", severityOf(problem), problem.message);
    if (const ScopeRef scope = scopeOf(index, problem); scope != kMainScope)
        text += formatted(" (In {}.)", describeScope(index, scope));
    if (problem.cure) text += " Fix: edit " + asFlags(problem.cure->edit);
    return text;
}

void printBasis(const Verdict& verdict) {
    printReport({{describe(verdict.judge)}});
    printReport({verdict.notes});
    if (!verdict.command.empty()) printReport({{"To build it yourself: " + verdict.command}});
}

void printWhatIsLeft(const Fitting& fitting) {
    const Problems& problems = fitting.verdict.problems;
    const size_t listed = fitting.questions.empty() ? std::min(problems.size(), kMostListedProblems) : 0;
    for (Problem problem : problems | std::views::take(listed)) {
        if (problem.severity == Problem::Severity::Error) problem.cure.reset();  // It has been tried.
        std::cerr << formatProblem(fitting.result->index(), problem) << '\n';
    }
    for (const Question& question : fitting.questions)
        std::cerr << formatted("error: {}\nOnly you can decide this. Add {}\n", question.reason,
                               asFlags(question.edit));
    if (fitting.fits()) return;
    std::cerr << formatted("{} would still refuse the model, with {}.{}\n", fitting.verdict.judge.name,
                           counted(countErrors(problems), "error"),
                           fitting.questions.empty()
                               ? " No cure is known; the reduce command shrinks the model to the cause."
                               : "");
}

}  // namespace scalpel
