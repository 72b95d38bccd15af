#pragma once

#include "core/edit/edit.h"
#include "core/proof/compare.h"

namespace scalpel {

// Adds to an FP16 edit the nodes that must stay FP32 for the results to meet the tolerance on the sample
// inputs. The edit that it returns names them, so a recipe repeats it without those inputs.
Edit calibrateHalf(const SnapshotPtr& original, Edit edit, const CompareOptions& options, Report& report,
                   const Progress& progress);

}  // namespace scalpel
