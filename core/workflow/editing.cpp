#include "core/workflow/editing.h"

#include <algorithm>

#include "core/analysis/load_regression.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/rewrite/emulation.h"
#include "core/runtime/loading.h"
#include "core/runtime/runtime_types.h"

namespace scalpel {
namespace {

class Editing {
public:
    Editing(const SnapshotPtr& original, const EditRequest& request,
            const std::function<void(const Report&)>& tell, const Progress& progress)
        : request_(request),
          tell_(tell),
          progress_(progress),
          edited_{original, original},
          states_{original->model()} {}

    EditedModel run() {
        for (size_t step = 0; step < request_.edits.size(); ++step) apply(step);
        if (request_.fit) fit();
        if (edited_.fitting && !edited_.fitting->fits()) return edited_;
        if (request_.checksResult) checkValidity();
        if (!edited_.damage.empty()) return edited_;
        // A comparison loads the model too.
        if (request_.verifies) {
            verify(0);
        } else if (request_.fit) {
            verifyFitting();
        } else if (request_.checksResult) {
            checkLoading();
        }
        return edited_;
    }

private:
    Workers& workers() const { return edited_.original->workers(); }
    const EditKind& kindAt(size_t step) const { return requireEditKind(edited_.edits[step].id); }

    void apply(size_t step) {
        const EditOutcome outcome =
            orThrow(applyStep(edited_.result, request_.edits, step, progress_, &request_.samples));
        if (request_.isStrict && !outcome.skipped.empty()) throw Failure(join(outcome.skipped, "\n"));
        record(outcome);
    }

    void fit() {
        edited_.fitting = fitToTarget(edited_.result, *request_.fit, progress_);
        for (const EditOutcome& step : edited_.fitting->steps) {
            tell_({{formatted("{}, because: {}", step.title, step.reason)}});
            record(step);
        }
    }

    // An edit by hand is meant to change the results, so the comparison starts after the last of those.
    void verifyFitting() {
        size_t start = request_.edits.size();
        while (start > 0 && kindAt(start - 1).reach != EditKind::Reach::ByHand) --start;
        if (states_[start] != states_.back()) {
            const Result<void> compared = attempt([&] { verify(start); });
            progress_.throwIfCancelled();
            if (!compared)
                tell_({.warnings = {"The results were not compared. " + compared.error().message}});
        }
        if (!edited_.comparison && request_.checksResult) checkLoading();
    }

    void record(const EditOutcome& outcome) {
        tell_(outcome.report);
        edited_.result = outcome.snapshot;
        edited_.edits.push_back(outcome.edit);
        states_.push_back(outcome.snapshot->model());
    }

    // Whether a pass has made a model that ONNX's checker refuses out of one that it took.
    void checkValidity() {
        const auto isPass = [](const Edit& edit) { return requireEditKind(edit.id).isPass(); };
        if (std::ranges::none_of(edited_.edits, isPass)) return;
        const auto verdict = findInvalidity(*states_.back(), workers(), progress_);
        const std::optional<std::string> complaint = verdict.value_or(std::nullopt);
        edited_.isKnownValid = verdict && !complaint;
        if (!complaint) return;
        for (size_t step = edited_.edits.size(); step-- > 0;) {
            const auto earlier = findInvalidity(*states_[step], workers(), progress_);
            const bool wasValid = earlier && !*earlier;
            if (!wasValid) continue;
            if (kindAt(step).isPass())
                edited_.damage =
                    formatted("ONNX's checker took the model before the step {}, and now refuses it: {}",
                              quote(kindAt(step).title), trim(*complaint));
            return;
        }
    }

    void checkLoading() {
        // The conversion to such an opset has warned already.
        if (opsetVersion(states_.back()->opsets, "") > kNewestRuntimeOpset) return;
        const auto verdict = findLoadRegression(states_, workers(), progress_);
        if (!verdict) {
            tell_({.warnings = {"It is not known whether ONNX Runtime still loads the model. " +
                                verdict.error().message}});
            return;
        }
        const std::optional<LoadRegression>& regression = *verdict;
        if (!regression) return;
        const EditKind& culprit = kindAt(regression->step);
        const std::string message =
            formatted("The model loaded before the step {}. {}", quote(culprit.title), regression->failure);
        if (culprit.id == "bf16" && lacksKernel(regression->failure)) {
            tell_({.warnings = {std::string(kNoBFloat16Kernels)}});
        } else if (culprit.reach == EditKind::Reach::ByHand) {
            tell_({.warnings = {message}});
        } else {
            edited_.damage = message;
        }
    }

    // Against the model after so many steps.
    void verify(size_t start) {
        const SnapshotPtr reference =
            start == 0 ? edited_.original : std::make_shared<Snapshot>(states_[start], *edited_.original);
        const auto has = [&](std::string_view id) {
            return std::ranges::contains(edited_.edits, id, &Edit::id);
        };
        // These round differently, which shows in a model that computes in FP16 already.
        const bool regroups = has("fuse") || has("decompose");
        Tolerance usual = regroups ? usualTolerance(*reference, *edited_.result, progress_) : Tolerance();
        if (edited_.fitting && !edited_.fitting->steps.empty())
            usual = toleranceAfterCures(*reference, *edited_.result, progress_);
        if (has("fp16")) usual = kHalfTolerance;
        if (has("bf16") || has("quantize")) usual = kCoarseTolerance;
        for (const Edit& edit : request_.edits) {
            if (edit.arguments.has("min_snr"))
                usual = toleranceAfterSearch(parseDecibels(edit.arguments.word("min_snr")));
        }
        const CompareOptions options{
            .inputs = request_.samples.inputs,
            .tolerance = request_.samples.toleranceOr(usual),
            .history = {states_.begin() + static_cast<ptrdiff_t>(start), states_.end()}};
        edited_.comparison = compareModels(reference, edited_.result, options, progress_);
        tell_(edited_.comparison->report);
    }

    const EditRequest& request_;
    const std::function<void(const Report&)>& tell_;
    const Progress& progress_;
    EditedModel edited_;
    std::vector<ModelPtr> states_;  // The original, and what each edit made of it.
};

}  // namespace

EditedModel editAndVerify(const SnapshotPtr& original, const EditRequest& request,
                          const std::function<void(const Report&)>& tell, const Progress& progress) {
    return Editing(original, request, tell, progress).run();
}

}  // namespace scalpel
