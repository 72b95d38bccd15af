#include "core/workflow/fitting.h"

#include "core/base/text.h"
#include "core/workflow/cures.h"

namespace scalpel {
namespace {

// A cure may bring back what an earlier one took away, and so must not be tried without end.
constexpr int kMostUsesOfOneEdit = 3;

bool isError(const Problem& problem) {
    return problem.severity == Problem::Severity::Error;
}

std::string keyOf(const Edit& edit) {
    std::string key = edit.id;
    for (const auto& [name, words] : edit.arguments.entries())
        key += formatted("\n{} {}", name, join(words, "\t"));
    return key;
}

// The answer changes the shapes, and with them what else there is to cure.
bool comesFirst(const Question& question) {
    return question.edit.id == "pin" || question.edit.id == "inputs" || question.edit.id == "freeze_inputs";
}

// The questions for one edit become one, if that has a list.
void addQuestion(std::vector<Question>& questions, const Question& question) {
    const auto known =
        std::ranges::find(questions, question.edit.id, [](const Question& each) { return each.edit.id; });
    if (known == questions.end()) return questions.push_back(question);
    for (const auto& [key, words] : question.edit.arguments.entries()) {
        if (requireEditKind(question.edit.id).parameter(key)->kind != Parameter::Kind::List) continue;
        StringList all = known->edit.arguments.words(key);
        for (const std::string& word : words) {
            if (!std::ranges::contains(all, word)) all.push_back(word);
        }
        known->edit.arguments.set(key, all);
    }
}

class Fitter {
public:
    Fitter(const SnapshotPtr& snapshot, const FitRequest& request, const Progress& progress)
        : request_(request), progress_(progress), fitting_{.result = snapshot} {}

    Fitting run() {
        if (!request_.compiler) {
            cureByTable();
            return finish({judgeWithoutCompiler(request_.target), problems_});
        }
        Verdict verdict = compile();
        while (countErrors(verdict.problems) > 0) {
            // A cure may well take away what the compiler refuses although the table does not know of it.
            if (cureByTable()) {
                verdict = compile();
                continue;
            }
            const SnapshotPtr before = fitting_.result;
            if (!cureOneOf(verdict.problems, false)) break;
            Verdict next = compile();
            if (std::ranges::contains(next.problems, fitting_.steps.back().reason, &Problem::message)) {
                takeBackLastStep(before);
            } else {
                verdict = std::move(next);
            }
        }
        return finish(verdict);
    }

private:
    struct Attempt {
        EditOutcome outcome;
        Problems problems;
    };

    Verdict compile() {
        return compileModel(finder_, fitting_.result, request_.target, *request_.compiler, progress_);
    }

    Problems check(const SnapshotPtr& snapshot) {
        if (request_.compiler && request_.target.operators.empty()) return {};
        return checkModel(finder_, snapshot, &request_.target, LoadedWeights::Some, progress_);
    }

    void takeBackLastStep(const SnapshotPtr& before) {
        uses_[keyOf(fitting_.steps.back().edit)] = kMostUsesOfOneEdit;
        fitting_.steps.pop_back();
        fitting_.result = before;
    }

    // Returns whether it has changed the model.
    bool cureByTable() {
        const size_t steps = fitting_.steps.size();
        problems_ = check(fitting_.result);
        foldIfAdvised();
        while (cureOneOf(Problems(problems_), true)) {
        }
        return fitting_.steps.size() > steps;
    }

    // The one warning that is cured: it costs nothing, and the table cannot tell whether it is needed.
    void foldIfAdvised() {
        const auto advice = std::ranges::find(problems_, "target_unfolded", &Problem::kind);
        if (advice == problems_.end() || std::ranges::any_of(questionsAbout(problems_), comesFirst)) return;
        attempts_.clear();
        if (const Attempt* tried = tryEdit({"fold"})) accept(*tried, Problem(*advice));
    }

    bool cureOneOf(const Problems& problems, bool areFromTable) {
        if (countErrors(problems) == 0 || std::ranges::any_of(questionsAbout(problems), comesFirst))
            return false;
        const CureFinder cures(fitting_.result, request_.target, progress_);
        attempts_.clear();
        for (const Problem& problem : problems | std::views::filter(isError)) {
            std::vector<Edit> edits;
            for (const Cure& cure : cures.curesFor(problem)) {
                if (!cure.needsUser) edits.push_back(cure.edit);
            }
            if (applyBest(edits, problem, areFromTable)) return true;
        }
        for (const Edit& edit : cures.lastResorts()) {
            const Attempt* tried = tryEdit(edit);
            if (!tried || countErrors(tried->problems) > countErrors(problems_)) continue;
            for (const Problem& problem : problems | std::views::filter(isError)) {
                const bool helps = areFromTable ? countErrors(tried->problems) < countErrors(problems_) &&
                                                      isGone(problem, *tried)
                                                : problem.node == kNone || !hasNodeStill(problem, *tried);
                if (helps) return accept(*tried, problem);
            }
        }
        return false;
    }

    // One that leaves fewer errors, or else one that trades this error for others.
    bool applyBest(const std::vector<Edit>& edits, const Problem& problem, bool isFromTable) {
        const Attempt* fallback = nullptr;
        for (const Edit& edit : edits) {
            const Attempt* tried = tryEdit(edit);
            if (!tried || !(isFromTable ? isGone(problem, *tried)
                                        : countErrors(tried->problems) <= countErrors(problems_)))
                continue;
            if (countErrors(tried->problems) < countErrors(problems_)) return accept(*tried, problem);
            if (!fallback && edit.id != "retype") fallback = tried;
        }
        return fallback != nullptr && accept(*fallback, problem);
    }

    // Null if the edit fails, changes nothing, or breaks the model.
    const Attempt* tryEdit(const Edit& edit) {
        const auto [entry, isNew] = attempts_.try_emplace(keyOf(edit));
        if (isNew && uses_[entry->first] < kMostUsesOfOneEdit) {
            const Result<EditOutcome> outcome = applyEdit(fitting_.result, edit, progress_);
            progress_.throwIfCancelled();
            if (!outcome)
                obstacles_.insert(formatted("The step {} failed. {}", quote(requireEditKind(edit.id).title),
                                            outcome.error().message));
            if (outcome && outcome->snapshot != fitting_.result)
                entry->second = {*outcome, check(outcome->snapshot)};
        }
        const bool isSound =
            entry->second && countDefects(entry->second->problems) <= countDefects(problems_);
        return isSound ? &*entry->second : nullptr;
    }

    // The errors that no target would put up with.
    static size_t countDefects(const Problems& problems) {
        return std::ranges::count_if(problems, [](const Problem& problem) {
            return isError(problem) && !problem.kind.starts_with("target_") && problem.kind != "runtime";
        });
    }

    NodeId idOf(const Problem& problem) const { return fitting_.result->index().node(problem.node).node->id; }

    bool hasNodeStill(const Problem& problem, const Attempt& tried) const {
        return std::ranges::contains(tried.outcome.snapshot->index().nodes(), idOf(problem),
                                     [](const IndexedNode& entry) { return entry.node->id; });
    }

    static bool isGone(const Problem& problem, const Attempt& tried) {
        return !std::ranges::contains(tried.problems, problem.message, &Problem::message);
    }

    bool accept(const Attempt& tried, const Problem& problem) {
        EditOutcome& step = fitting_.steps.emplace_back(tried.outcome);
        step.reason = problem.message;
        ++uses_[keyOf(step.edit)];
        fitting_.result = step.snapshot;
        problems_ = tried.problems;
        obstacles_.clear();
        return true;
    }

    // A warning may be the reason for an error that the compiler does not explain.
    std::vector<Question> questionsAbout(const Problems& problems) const {
        std::vector<Question> questions = questionsAbout(problems, Problem::Severity::Error);
        const auto isFromCompiler = [](const Problem& problem) {
            return problem.kind == "target_compiler" || problem.kind == "target_cpu";
        };
        if (!questions.empty() || std::ranges::none_of(problems, isFromCompiler)) return questions;
        return questionsAbout(problems, Problem::Severity::Warning);
    }

    std::vector<Question> questionsAbout(const Problems& problems, Problem::Severity severity) const {
        const CureFinder cures(fitting_.result, request_.target, progress_);
        std::vector<Question> questions;
        std::vector<NodeRef> toCutOff;
        for (const Problem& problem : problems) {
            if (problem.severity != severity) continue;
            std::vector<Cure> all = cures.curesFor(problem);
            if (problem.cure) all.insert(all.begin(), *problem.cure);
            const auto open = std::ranges::find_if(all, &Cure::needsUser);
            if (open == all.end()) continue;
            if (open->edit.id == "extract") toCutOff.push_back(problem.node);
            addQuestion(questions, {open->edit, problem.message});
        }
        // The tensors before one of these nodes may lie after another.
        for (Question& question : questions) {
            if (question.edit.id == "extract")
                question.edit = cures.cutBefore(toCutOff).value_or(Cure{question.edit}).edit;
        }
        if (std::ranges::any_of(questions, comesFirst)) std::erase_if(questions, std::not_fn(comesFirst));
        return questions;
    }

    Fitting finish(Verdict verdict) {
        fitting_.verdict = std::move(verdict);
        if (fitting_.fits()) return std::move(fitting_);
        fitting_.questions = questionsAbout(fitting_.verdict.problems);
        fitting_.verdict.notes.append_range(obstacles_);
        return std::move(fitting_);
    }

    const FitRequest& request_;
    const Progress& progress_;
    Fitting fitting_;
    ProblemFinder finder_;
    Problems problems_;                                       // Of the result so far, by the table.
    std::map<std::string, std::optional<Attempt>> attempts_;  // On the result so far.
    std::map<std::string, int> uses_;
    std::set<std::string> obstacles_;
};

}  // namespace

Tolerance toleranceAfterCures(const Snapshot& before, const Snapshot& after, const Progress& progress) {
    constexpr double kForRegroupedSums = 1e-3;
    const Tolerance usual = usualTolerance(before, after, progress);
    return {std::max(usual.rtol, kForRegroupedSums), std::max(usual.atol, kForRegroupedSums)};
}

Fitting fitToTarget(const SnapshotPtr& snapshot, const FitRequest& request, const Progress& progress) {
    return Fitter(snapshot, request, progress).run();
}

}  // namespace scalpel
