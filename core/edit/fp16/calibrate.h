#pragma once

#include "core/edit/edit.h"
#include "core/proof/samples.h"

namespace scalpel {

// Adds to an FP16 edit the nodes that must stay FP32 for the results to meet the tolerance on the sample
// inputs. The edit then names them, so a recipe repeats it without those inputs.
void calibrateHalf(const SnapshotPtr& original, Edit& edit, const Samples& samples, Report& report,
                   const Progress& progress);

}  // namespace scalpel
