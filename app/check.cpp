#include <iostream>

#include "app/command.h"
#include "app/edit_flags.h"
#include "app/json.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/model/address.h"
#include "core/workflow/checking.h"
#include "ui/kit/built_in.h"

namespace scalpel {
namespace {

const char* severityOf(const Problem& problem) {
    return problem.severity == Problem::Severity::Error ? "error" : "warning";
}

ScopeRef scopeOf(const ModelIndex& index, const Problem& problem) {
    if (problem.node != kNone) return index.node(problem.node).scope;
    return problem.value == kNone ? kMainScope : index.value(problem.value).scope;
}

Json asJson(const ModelIndex& index, const Problem& problem) {
    return {{"severity", severityOf(problem)},
            {"kind", problem.kind},
            {"message", problem.message},
            {"node", problem.node == kNone ? Json() : Json(nodeLabel(*index.node(problem.node).node))},
            {"tensor", problem.value == kNone ? Json() : Json(index.value(problem.value).name)},
            {"graph", graphPath(index, scopeOf(index, problem))},
            {"fix", problem.cure ? Json(problem.cure->edit.id) : Json()}};
}

std::string asText(const ModelIndex& index, const Problem& problem) {
    std::string text = formatted("{}: {}", severityOf(problem), problem.message);
    if (const ScopeRef scope = scopeOf(index, problem); scope != kMainScope)
        text += formatted(" (In {}.)", describeScope(index, scope));
    if (problem.cure) text += " Fix: edit " + asFlags(problem.cure->edit);
    return text;
}

int check(const Invocation& invocation) {
    std::optional<Target> target;
    if (invocation.has("--target")) target = loadTarget(invocation.word("--target"));
    const SnapshotPtr snapshot = invocation.load();
    ProblemFinder finder;
    const Problems problems =
        checkModel(finder, *snapshot, target ? &*target : nullptr, LoadedWeights::All, {});
    if (target) printReport({{describeBasis(*target)}});
    const size_t errors = countErrors(problems);
    if (invocation.has("--json")) {
        Json list = Json::array();
        for (const Problem& problem : problems) list.push_back(asJson(snapshot->index(), problem));
        std::cout << toText({{"problems", list}, {"errors", errors}, {"warnings", problems.size() - errors}});
    } else {
        for (const Problem& problem : problems) std::cout << asText(snapshot->index(), problem) << '\n';
        std::cout << (problems.empty()
                          ? "No problems"
                          : counted(errors, "error") + ", " + counted(problems.size() - errors, "warning"))
                  << ".\n";
    }
    return errors > 0 ? 1 : 0;
}

}  // namespace

Command checkCommand() {
    return {.name = "check",
            .help = "List all that ONNX's full check, ONNX Runtime or another target would refuse",
            .options = {{"--target", Parameter::Kind::Word, "onnxruntime|tensorrt|F.json",
                         "Where the model is to run"},
                        {"--json", Parameter::Kind::Switch, "", "Print JSON"}},
            .run = check};
}

}  // namespace scalpel
