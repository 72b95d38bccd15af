#include <iostream>

#include "app/command.h"
#include "app/json.h"
#include "app/proving.h"
#include "app/targeting.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "core/runtime/runtime_types.h"
#include "ui/kit/built_in.h"

namespace scalpel {
namespace {

Json asJson(const ModelIndex& index, const Problem& problem) {
    return {{"severity", severityOf(problem)},
            {"kind", problem.kind},
            {"message", problem.message},
            {"node", problem.node == kNone ? Json() : Json(nodeLabel(*index.node(problem.node).node))},
            {"tensor", problem.value == kNone ? Json() : Json(index.value(problem.value).name)},
            {"graph", graphPath(index, scopeOf(index, problem))},
            {"fix", problem.cure ? Json(problem.cure->edit.id) : Json()}};
}

Json asJson(const Judge& judge) {
    constexpr std::array kKinds = {"table", "runtime", "compiler"};
    return {{"kind", kKinds.at(static_cast<size_t>(judge.kind))},
            {"name", judge.name},
            {"version", judge.version}};
}

Verdict judgeModel(const Invocation& invocation, const SnapshotPtr& snapshot,
                   const std::optional<Target>& target) {
    ProblemFinder finder;
    if (const auto request = compileRequest(invocation, invocation.models.front()))
        return compileModel(finder, snapshot, *target, *request, {});
    return {target ? judgeWithoutCompiler(*target)
                   : Judge{Judge::Kind::Runtime, "ONNX Runtime", runtimeVersion()},
            checkModel(finder, snapshot, target ? &*target : nullptr, LoadedWeights::All, {})};
}

int check(const Invocation& invocation) {
    std::optional<Target> target;
    if (invocation.has("--target")) target = loadTarget(invocation.word("--target"));
    if (invocation.has("--compile") && !target) fail("--compile needs --target.");
    const SnapshotPtr snapshot = invocation.load();
    const Verdict verdict = judgeModel(invocation, snapshot, target);
    const Problems& problems = verdict.problems;
    if (target) printBasis(verdict);
    const size_t errors = countErrors(problems);
    if (invocation.has("--json")) {
        Json list = Json::array();
        for (const Problem& problem : problems) list.push_back(asJson(snapshot->index(), problem));
        std::cout << toText({{"problems", list},
                             {"errors", errors},
                             {"warnings", problems.size() - errors},
                             {"judge", asJson(verdict.judge)},
                             {"command", verdict.command.empty() ? Json() : Json(verdict.command)}});
    } else {
        for (const Problem& problem : problems)
            std::cout << formatProblem(snapshot->index(), problem) << '\n';
        std::cout << (problems.empty()
                          ? "No problems"
                          : counted(errors, "error") + ", " + counted(problems.size() - errors, "warning"))
                  << ".\n";
    }
    return errors > 0 ? 1 : 0;
}

}  // namespace

Command checkCommand() {
    Command command{
        .name = "check",
        .help = "List all that ONNX's full check, ONNX Runtime or another target would refuse",
        .options = {{"--target", Parameter::Kind::Word, kTargetPlaceholder, "Where the model is to run"},
                    {"--json", Parameter::Kind::Switch, "", "Print JSON"}},
        .run = check};
    for (const auto flags : {compilerFlags, inputFlags}) command.options.append_range(flags());
    return command;
}

}  // namespace scalpel
