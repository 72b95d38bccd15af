#pragma once

#include "core/base/progress.h"
#include "core/model/tensor_values.h"

namespace scalpel {

struct Statistics {
    uint64_t count = 0;
    uint64_t nans = 0;
    uint64_t infinities = 0;
    uint64_t zeros = 0;
    // These three are of the finite values, and 0 if there is none.
    Number minimum = 0;
    Number maximum = 0;
    Number mean = 0;

    uint64_t finite() const { return count - nans - infinities; }
};

Statistics together(const Statistics& a, const Statistics& b);

// Both read the tensor in pieces. The parts of a complex number count as two values.
Statistics statisticsOf(const Tensor& tensor, const Progress& progress = {});

// Counts in equal steps from the minimum to the maximum. Whole numbers get at most one bin each.
std::vector<uint64_t> histogramOf(const Tensor& tensor, const Statistics& statistics, size_t bins,
                                  const Progress& progress = {});

}  // namespace scalpel
