#pragma once

#include "core/analysis/snapshot.h"
#include "core/proof/inputs.h"

namespace scalpel {

// Makes the inputs, and writes the test case of core/proof/test_case.h for them.
Report exportTestCase(const SnapshotPtr& snapshot, const InputSpec& inputs, const Path& folder,
                      bool withGradients, const Progress& progress);

}  // namespace scalpel
