#include "core/workflow/exporting.h"

#include "core/gradient/gradients.h"
#include "core/proof/test_case.h"

namespace scalpel {

Report exportTestCase(const SnapshotPtr& snapshot, const InputSpec& inputs, const Path& folder,
                      bool withGradients, const Progress& progress) {
    Report report;
    const std::vector<Data> feeds = makeInputs(snapshot->index(), inputs, report);
    std::vector<Data> gradients;
    for (size_t i = 0; withGradients && i < feeds.size(); ++i)
        gradients.push_back(computeGradients(snapshot, feeds[i], report, progress));
    report.add(writeTestCase(*snapshot, feeds, gradients, folder, progress));
    return report;
}

}  // namespace scalpel
