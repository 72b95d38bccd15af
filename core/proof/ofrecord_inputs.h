#pragma once

#include "core/foreign/ofrecord.h"
#include "core/model/index.h"
#include "core/runtime/run.h"

namespace scalpel {

struct OfRecordInputs {
    OfRecordOptions dataSet;
    // Each is INPUT=FEATURE:[SHAPE]:DTYPE. What is left out is taken from the input; with none, every input
    // reads the feature of its name.
    std::vector<std::string> features;
    std::optional<int64_t> batchSize;  // By default the inputs' fixed one, or 1.
    int64_t batches = 1;
};

std::vector<Data> readOfRecordInputs(const ModelIndex& index, const OfRecordInputs& inputs);

}  // namespace scalpel
