#include "core/workflow/measuring.h"

namespace scalpel {

Measurement measureSizes(const SnapshotPtr& snapshot, const InputSpec& inputs, const Progress& progress) {
    SizeGauge gauge(*snapshot, progress);
    Watch watch;
    gauge.addTo(watch);
    Report report;
    const Inputs loaded = loadInputs(snapshot->index(), inputs, report);
    Recorder recorder(snapshot, watch, progress);
    std::string failure;
    for (const Data& feed : loaded.sets) {
        const RunRecord observed = recorder.run(feed);
        if (failure.empty()) failure = observed.failure;
        gauge.read(observed);
    }
    if (!failure.empty()) report.warnings.insert(report.warnings.begin(), failure);
    return {snapshot->model(), gauge.readings(), loaded.origin, report};
}

}  // namespace scalpel
