#pragma once

#include "core/edit/precision/accuracy.h"

namespace scalpel {

// The nodes that must stay FP32 for the results to meet the tolerance on the sample inputs.
NodeSet calibrateHalf(const Lowering& lowering, const Samples& samples, Report& report,
                      const Progress& progress);

}  // namespace scalpel
