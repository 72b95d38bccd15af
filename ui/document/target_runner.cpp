#include "ui/document/target_runner.h"

#include "ui/kit/built_in.h"
#include "ui/kit/preferences.h"
#include "ui/kit/qt_text.h"

namespace scalpel {

CompileRequest TargetRunner::compileRequest(const std::string& target) {
    CompilerSetup setup{.builtInScripts = adapterScripts(),
                        .modelName = document_.file().path().filename().string(),
                        .onStage = [this](const std::string& stage) { emit reachedStage(toQt(stage)); }};
    if (const QString python = compilerPython(toQt(target)); !python.isEmpty())
        setup.python = python.toStdString();
    return {setup, document_.samples.inputs};
}

void TargetRunner::compile(const std::string& target) {
    using Outcome = std::pair<ModelPtr, Verdict>;
    document_.run(
        tr("Compiling"),
        [target, request = compileRequest(target)](const SnapshotPtr& snapshot, const Progress& progress) {
            ProblemFinder finder;
            return Outcome(snapshot->model(),
                           compileModel(finder, snapshot, loadTarget(target), request, progress));
        },
        [this, target](const Result<Outcome>& outcome) {
            if (outcome) {
                emit compiled(target, outcome->first, outcome->second);
            } else {
                emit failed(outcome.error(), true);
            }
        });
}

void TargetRunner::fit(const std::string& target, bool asksCompiler) {
    using Outcome = std::pair<ModelPtr, Fitting>;
    const auto compiler = asksCompiler ? std::optional(compileRequest(target)) : std::nullopt;
    document_.study(
        tr("Making it fit"),
        [target, compiler](const SnapshotPtr& snapshot, const Progress& progress) {
            return Outcome(snapshot->model(),
                           fitToTarget(snapshot, {loadTarget(target), compiler}, progress));
        },
        [this, target, asksCompiler](const Result<Outcome>& outcome) {
            if (!outcome) return emit failed(outcome.error(), asksCompiler);
            const auto& [start, fitting] = *outcome;
            if (start != document_.history().model())
                return emit failed(
                    {"The cures were dropped, because the history moved meanwhile.", ErrorKind::Cancelled},
                    false);
            document_.history().record(fitting.steps);
            if (asksCompiler) emit compiled(target, fitting.result->model(), fitting.verdict);
            emit fitted(fitting);
        });
}

}  // namespace scalpel
