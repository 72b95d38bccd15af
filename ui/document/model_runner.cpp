#include "ui/document/model_runner.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/model/address.h"
#include "core/proof/quantised.h"
#include "core/proof/test_case.h"
#include "core/workflow/exporting.h"
#include "core/workflow/fitting.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

RunRecord runOnFirstInputs(const SnapshotPtr& snapshot, const InputSpec& inputs, const Watch& watch,
                           Report& report, const Progress& progress) {
    const Inputs first = firstInputs(snapshot->index(), inputs, report);
    RunRecord record = recordRun(snapshot, first.sets.front(), watch, progress);
    if (!record.failure.empty()) record.failure += blameMadeUp(first.origin);
    return record;
}

SnapshotPtr snapshotOf(const ModelRunner::Reference& reference, const Snapshot& current) {
    const auto* path = std::get_if<Path>(&reference);
    return path ? std::make_shared<Snapshot>(orThrow(loadModel(*path)).model, current.workers())
                : std::make_shared<Snapshot>(std::get<ModelPtr>(reference), current);
}

}  // namespace

template <class Work>
void ModelRunner::start(const QString& title, const Work& work) {
    using Outcome = std::pair<Findings, RunRecord>;
    document_.run(
        title,
        [work](const SnapshotPtr& snapshot, const Progress& progress) {
            Outcome outcome;
            Report report;
            outcome.first = work(snapshot, outcome.second, report, progress);
            for (const std::string& warning : report.warnings) outcome.first.summary += '\n' + toQt(warning);
            return outcome;
        },
        [this](const Result<Outcome>& outcome) {
            if (!outcome) return document_.tell(outcome.error());
            auto shapes = std::make_shared<SeenShapes>();
            for (const auto& [value, observation] : outcome->second.seen)
                shapes->emplace(value, observation.dims);
            if (!shapes->empty())
                document_.viewState().showSeenShapes(outcome->first.snapshot->model(), shapes);
            emit found(outcome->first);
        });
}

// There is always a message, so that none about earlier inputs stays in the banner.
void ModelRunner::announce(const Measurement& measurement) {
    std::vector<SizeReading> binding = measurement.sizes;
    std::erase_if(binding, [](const SizeReading& size) { return !size.binds; });
    StringList lines = describeBounds(binding);
    lines.append_range(measurement.report.warnings);
    measuredOnMadeUp_ = measurement.inputs.isMadeUp();
    if (measuredOnMadeUp_ && !measurement.sizes.empty())
        lines.emplace_back(
            "This was measured on random inputs, and real ones may need far more. Give yours under Run ▸ "
            "Sample inputs.");
    const Notice::Level level = lines.empty() ? Notice::Level::Report : Notice::Level::Warning;
    if (!measuredOnMadeUp_ || lines.empty())
        lines.push_back(formatted("Measured on these inputs: {}.", describe(measurement.inputs)));
    document_.tell(level, toQt(join(lines, "\n")));
}

void ModelRunner::runAll() {
    start(tr("Running"), [spec = document_.samples.inputs](const SnapshotPtr& snapshot, RunRecord& observed,
                                                           Report& report, const Progress& progress) {
        observed = runOnFirstInputs(snapshot, spec, {watchableTensors(snapshot->shapes(progress))}, report,
                                    progress);
        return findingsOf(observed, {});
    });
}

void ModelRunner::probe(const StringList& addresses) {
    start(tr("Running"),
          [spec = document_.samples.inputs, addresses](const SnapshotPtr& snapshot, RunRecord& observed,
                                                       Report& report, const Progress& progress) {
              Watch watch;
              for (const std::string& address : addresses)
                  watch.forValues.push_back(requireValue(snapshot->index(), address));
              observed = runOnFirstInputs(snapshot, spec, watch, report, progress);
              return findingsOf(observed, watch.forValues);
          });
}

void ModelRunner::measureSizes() {
    document_.run(
        tr("Measuring the sizes"),
        [spec = document_.samples.inputs](const SnapshotPtr& snapshot, const Progress& progress) {
            return scalpel::measureSizes(snapshot, spec, progress);
        },
        [this](const Result<Measurement>& measurement) {
            if (!measurement) return document_.tell(measurement.error());
            emit measured(*measurement);
            announce(*measurement);
        });
}

void ModelRunner::compare(const Reference& reference, const std::optional<Tolerance>& tolerance) {
    // Calibration aims at the tolerance of the last comparison.
    const std::optional<Tolerance> byValue = tolerance && tolerance->minSnr ? std::nullopt : tolerance;
    document_.samples.rtol = byValue.transform([](const Tolerance& given) { return given.rtol; });
    document_.samples.atol = byValue.transform([](const Tolerance& given) { return given.atol; });
    document_.afterEdits([=, this] { startComparing(reference, tolerance, usualTolerance); });
}

void ModelRunner::compareAfterCures(const ModelPtr& uncured) {
    document_.afterEdits([=, this] { startComparing(uncured, std::nullopt, toleranceAfterCures); });
}

void ModelRunner::startComparing(const Reference& reference, const std::optional<Tolerance>& tolerance,
                                 Tolerance (*usual)(const Snapshot&, const Snapshot&, const Progress&)) {
    const auto* state = std::get_if<ModelPtr>(&reference);
    const std::vector<ModelPtr> history =
        state ? document_.history().statesFrom(*state) : std::vector<ModelPtr>();
    using Outcome = std::pair<Findings, Measurement>;
    const auto work = [spec = document_.samples.inputs, reference, tolerance, usual, history,
                       wasConverted = halfStep() >= 0](const SnapshotPtr& snapshot,
                                                       const Progress& progress) {
        const SnapshotPtr earlier = snapshotOf(reference, *snapshot);
        const bool isCoarser = isQuantised(snapshot->index()) && !isQuantised(earlier->index());
        const Tolerance chosen =
            tolerance.value_or(isCoarser ? kCoarseTolerance : usual(*earlier, *snapshot, progress));
        const CompareOptions options{.inputs = spec,
                                     .tolerance = chosen,
                                     .history = history,
                                     .measuresCost = true,
                                     .measuresInner = true};
        const Comparison comparison = compareModels(earlier, snapshot, options, progress);
        Findings findings = findingsOf(snapshot, comparison);
        findings.offersCalibration = wasConverted && comparison.differs() && !chosen.minSnr;
        return Outcome{findings, {snapshot->model(), comparison.sizes, comparison.inputs}};
    };
    document_.runNow(tr("Comparing"), work, [this](const Result<Outcome>& outcome) {
        if (!outcome) return document_.tell(outcome.error());
        const auto& [findings, measurement] = *outcome;
        emit found(findings);
        if (measurement.sizes.empty()) return;
        emit measured(measurement);
        if (measuredOnMadeUp_ && !measurement.inputs.isMadeUp()) announce(measurement);
    });
}

void ModelRunner::diff(const Reference& reference, const QString& title) {
    start(tr("Finding differences"),
          [reference, title](const SnapshotPtr& snapshot, RunRecord&, Report&, const Progress& progress) {
              const SnapshotPtr earlier = snapshotOf(reference, *snapshot);
              Findings findings = findingsOf(snapshot, diffModels(*earlier, *snapshot, progress));
              findings.reference = {title, earlier,
                                    marksOfRemoved(earlier, diffModels(*snapshot, *earlier, progress))};
              return findings;
          });
}

void ModelRunner::checkTestCase(const Path& folder) {
    document_.samples.inputs.files = {folder};
    start(tr("Checking the test case"),
          [folder](const SnapshotPtr& snapshot, RunRecord&, Report&, const Progress& progress) {
              Findings findings = findingsOf(snapshot, scalpel::checkTestCase(snapshot, folder, progress));
              findings.summary.prepend(tr("Against the stored outputs: "));
              return findings;
          });
}

void ModelRunner::exportTestCase(const Path& folder, bool withGradients) {
    const auto work = [spec = document_.samples.inputs, folder, withGradients](const SnapshotPtr& snapshot,
                                                                               const Progress& progress) {
        return scalpel::exportTestCase(snapshot, spec, folder, withGradients, progress);
    };
    document_.run(tr("Exporting the test case"), work,
                  [this](const Result<Report>& report) { document_.tell(report); });
}

int ModelRunner::halfStep() const {
    const std::vector<Edit> edits = document_.history().edits();
    const auto found = std::ranges::find_last(edits, "fp16", &Edit::id);
    return found.empty() ? -1 : static_cast<int>(found.begin() - edits.begin());
}

void ModelRunner::calibrate() {
    document_.afterEdits([this] { startCalibrating(); });
}

void ModelRunner::startCalibrating() {
    const int cursor = document_.history().index();
    const int step = halfStep() < 0 ? cursor : halfStep();
    std::vector<Edit> edits = document_.history().edits(step);
    if (edits.empty()) edits.push_back({"fp16"});
    edits.front().arguments.set("calibrate", {});
    const ModelPtr original = document_.history().modelAt(step);
    const auto work = [edits, original, samples = document_.samples](const SnapshotPtr& snapshot,
                                                                     const Progress& progress) {
        return orThrow(applyEdits(snapshotOf(original, *snapshot), edits, progress, &samples));
    };
    const auto finish = [this, step, cursor, original, last = document_.history().modelAt(cursor)](
                            const Result<std::vector<EditOutcome>>& outcomes) {
        if (!outcomes) return document_.tell(outcomes.error());
        if (document_.history().index() != cursor || document_.history().modelAt(cursor) != last)
            return document_.tell(Notice::Level::Note,
                                  tr("The calibration was dropped, because the history moved while it ran."));
        document_.history().setIndex(step);
        document_.tell(document_.history().record(*outcomes));
        if (outcomes->size() > 1) document_.tell(outcomes->front().report);
        compare(original, document_.samples.toleranceOr(kHalfTolerance));
    };
    // An edit that is under way goes first, since it would be lost otherwise.
    document_.runNow(tr("Calibrating"), work, [this, finish](const auto& outcomes) {
        document_.afterEdits([finish, outcomes] { finish(outcomes); });
    });
}

}  // namespace scalpel
