#pragma once

#include <map>

#include "core/model/index.h"
#include "core/runtime/run.h"

namespace scalpel {

struct SampleOptions {
    uint64_t seed = 0;
    std::map<std::string, int64_t> dimensions;  // By symbol. The others get a size that is likely to work.
};

// Seeded random values for the inputs that a caller must feed. Floats lie between 0 and 1, and so do
// integers, since those are often indices. Masks are all ones.
Data sampleInputs(const ModelIndex& index, const SampleOptions& options);

}  // namespace scalpel
