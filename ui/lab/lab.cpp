#include "ui/lab/lab.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/display/labels.h"
#include "core/gradient/export.h"
#include "core/io/load.h"
#include "core/model/address.h"
#include "core/proof/calibrate.h"
#include "core/proof/test_case.h"
#include "ui/qt_text.h"

namespace scalpel {
namespace {

Trial runOnFirstInputs(const SnapshotPtr& snapshot, const InputSpec& inputs, const Watch& watch,
                       Report& report, const Progress& progress) {
    return runTrial(snapshot, makeInputs(snapshot->index(), inputs, report).front(), watch, progress);
}

SnapshotPtr snapshotOf(const Lab::Reference& reference, const Snapshot& current) {
    const auto* path = std::get_if<Path>(&reference);
    return path ? std::make_shared<Snapshot>(orThrow(loadModel(*path)).model, current.workers())
                : std::make_shared<Snapshot>(std::get<ModelPtr>(reference), current);
}

struct Calibration {
    std::vector<Edit> edits;
    std::vector<EditOutcome> outcomes;
    Report report;
};

struct Sizing {
    std::map<std::string, Number> largest;
    Words warnings;
};

Sizing measure(const SnapshotPtr& snapshot, const InputSpec& inputs, const Progress& progress) {
    const Sizes& sizes = snapshot->sizes(progress);
    Watch watch;
    for (const UnboundedSize& size : sizes.unbounded) watch.forStatistics.push_back(size.tensor);
    for (const Clamp& clamp : sizes.bounded) watch.forStatistics.push_back(clamp.tensor);
    Report report;
    Sizing sizing;
    std::string failure;
    for (const Data& feed : makeInputs(snapshot->index(), inputs, report)) {
        const Trial trial = runTrial(snapshot, feed, watch, progress);
        if (failure.empty()) failure = trial.failure;
        for (const ValueRef value : watch.forStatistics) {
            if (!trial.seen.contains(value)) continue;
            Number& largest = sizing.largest[addressOf(snapshot->index(), value)];
            largest = std::max(largest, trial.seen.at(value).statistics.maximum);
        }
    }
    for (const Clamp& clamp : sizes.bounded) {
        const auto seen = sizing.largest.find(addressOf(snapshot->index(), clamp.tensor));
        if (seen == sizing.largest.end() || seen->second <= clamp.bound) continue;
        sizing.warnings.push_back(formatted("The bound of {} on {} binds: the sample inputs reach {}.{}",
                                            roughly(clamp.bound), quote(seen->first), roughly(seen->second),
                                            failure.empty() ? " The model runs, with other results." : ""));
    }
    if (!failure.empty()) sizing.warnings.push_back(failure);
    sizing.warnings.append_range(report.warnings);
    if (inputs.files.empty() && !inputs.records)
        sizing.warnings.emplace_back(
            "This was measured on random inputs, and real ones may need far more. Give yours under Run ▸ "
            "Sample inputs.");
    return sizing;
}

}  // namespace

template <class Work>
void Lab::start(const QString& title, const Work& work) {
    using Outcome = std::pair<Findings, Trial>;
    document_.study(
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
            if (!shapes->empty()) document_.showSeenShapes(outcome->first.snapshot->model(), shapes);
            emit found(outcome->first);
        });
}

void Lab::runAll() {
    start(tr("Running"), [spec = inputs](const SnapshotPtr& snapshot, Trial& trial, Report& report,
                                         const Progress& progress) {
        trial = runOnFirstInputs(snapshot, spec, {watchableTensors(snapshot->shapes(progress))}, report,
                                 progress);
        return findingsOf(trial, {});
    });
}

void Lab::probe(const Words& addresses) {
    start(tr("Running"), [spec = inputs, addresses](const SnapshotPtr& snapshot, Trial& trial, Report& report,
                                                    const Progress& progress) {
        Watch watch;
        for (const std::string& address : addresses)
            watch.forValues.push_back(requireValue(snapshot->index(), address));
        trial = runOnFirstInputs(snapshot, spec, watch, report, progress);
        return findingsOf(trial, watch.forValues);
    });
}

void Lab::measureSizes() {
    document_.study(
        tr("Measuring the sizes"),
        [spec = inputs](const SnapshotPtr& snapshot, const Progress& progress) {
            return measure(snapshot, spec, progress);
        },
        [this](const Result<Sizing>& sizing) {
            if (!sizing) return document_.tell(sizing.error());
            emit measured(sizing->largest);
            document_.tell(Report{.warnings = sizing->warnings});
        });
}

void Lab::compare(const Reference& reference, std::optional<Tolerance> tolerance) {
    tolerance_ = tolerance.value_or(kHalfTolerance);
    start(tr("Comparing"), [spec = inputs, reference, tolerance, wasConverted = halfStep() >= 0](
                               const SnapshotPtr& snapshot, Trial&, Report&, const Progress& progress) {
        const SnapshotPtr earlier = snapshotOf(reference, *snapshot);
        const Tolerance used = tolerance.value_or(usualTolerance(*earlier, *snapshot, progress));
        const Comparison comparison = compareModels(earlier, snapshot, {spec, used}, progress);
        Findings findings = findingsOf(snapshot, comparison, used);
        findings.offersCalibration = wasConverted && comparison.differs();
        return findings;
    });
}

void Lab::diff(const Reference& reference) {
    start(tr("Finding differences"),
          [reference](const SnapshotPtr& snapshot, Trial&, Report&, const Progress& progress) {
              return findingsOf(snapshot, diffModels(*snapshotOf(reference, *snapshot), *snapshot, progress));
          });
}

void Lab::checkTestCase(const Path& folder) {
    inputs.files = {folder};
    start(tr("Checking the test case"), [folder](const SnapshotPtr& snapshot, Trial&, Report&,
                                                 const Progress& progress) {
        Findings findings = findingsOf(snapshot, scalpel::checkTestCase(snapshot, folder, progress), {});
        findings.summary.prepend(tr("Against the stored outputs: "));
        return findings;
    });
}

void Lab::exportTestCase(const Path& folder, bool withGradients) {
    const auto work = [spec = inputs, folder, withGradients](const SnapshotPtr& snapshot,
                                                             const Progress& progress) {
        return scalpel::exportTestCase(snapshot, spec, folder, withGradients, progress);
    };
    document_.study(tr("Exporting the test case"), work,
                    [this](const Result<Report>& report) { document_.tell(report); });
}

int Lab::halfStep() const {
    const std::vector<Edit> edits = document_.edits();
    const auto found = std::ranges::find_last(edits, "fp16", &Edit::id);
    return found.empty() ? -1 : static_cast<int>(found.begin() - edits.begin());
}

void Lab::calibrate() {
    const int cursor = document_.history().index();
    const int step = halfStep() < 0 ? cursor : halfStep();
    std::vector<Edit> edits = document_.edits(step);
    if (edits.empty()) edits.push_back({"fp16"});
    const ModelPtr single = document_.modelAt(step);
    const auto work = [edits, single, options = CompareOptions{inputs, tolerance_}](
                          const SnapshotPtr& snapshot, const Progress& progress) {
        Calibration calibration{edits};
        const SnapshotPtr base = snapshotOf(single, *snapshot);
        calibration.edits[0] = calibrateHalf(base, edits[0], options, calibration.report, progress);
        calibration.outcomes = orThrow(applyEdits(base, calibration.edits, progress));
        return calibration;
    };
    const auto finish = [this, step, cursor, single,
                         last = document_.modelAt(cursor)](const Result<Calibration>& calibration) {
        if (!calibration) return document_.tell(calibration.error());
        if (document_.history().index() != cursor || document_.modelAt(cursor) != last)
            return document_.tell(Notice::Level::Note,
                                  tr("The calibration was dropped, because the history moved while it ran."));
        document_.rewrite(step, calibration->edits, calibration->outcomes);
        document_.tell(calibration->report);
        compare(single, tolerance_);
    };
    document_.study(tr("Calibrating"), work, finish);
}

}  // namespace scalpel
