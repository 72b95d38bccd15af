#pragma once

#include "core/proof/inputs.h"
#include "core/proof/size_gauge.h"

namespace scalpel {

// How large the sizes of a model became on some inputs.
struct Measurement {
    ModelPtr model;
    std::vector<SizeReading> sizes;
    InputOrigin inputs;
    Report report;  // The first run that failed is its first warning. What was seen until then still counts.
};

Measurement measureSizes(const SnapshotPtr& snapshot, const InputSpec& inputs, const Progress& progress);

}  // namespace scalpel
