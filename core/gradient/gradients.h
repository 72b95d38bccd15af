#pragma once

#include "core/analysis/snapshot.h"
#include "core/base/report.h"
#include "core/runtime/run.h"

namespace scalpel {

// For each floating-point initializer that has one, in their order: the gradient of the sum of all output
// elements. Fails, naming them, if operators without a rule lie on the way.
Data computeGradients(const SnapshotPtr& snapshot, const Data& inputs, Report& report,
                      const Progress& progress);

}  // namespace scalpel
