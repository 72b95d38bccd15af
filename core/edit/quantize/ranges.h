#pragma once

#include "core/edit/quantize/job.h"

namespace scalpel {

// The numbers that the codes of a tensor are to cover.
struct Range {
    float low = 0;
    float high = 0;
};

// A tensor that no sample reached is left out. One with a NaN or an infinity has infinite ends.
using Ranges = std::map<ValueRef, Range>;

enum class Calibration : uint8_t { MinMax, Percentile, LeastSquares };

// Runs the model on one sample after another. Fails if those are made up.
Ranges calibrateRanges(const QuantisingJob& job, const std::vector<ValueRef>& tensors, Calibration method,
                       const Samples& samples, Report& report, const Progress& progress);

// As a recipe has them: "TENSOR=LOW,HIGH".
StringList formatRanges(const ModelIndex& index, const Ranges& ranges);
Ranges parseRanges(const ModelIndex& index, const StringList& words);

}  // namespace scalpel
