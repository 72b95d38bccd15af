#pragma once

#include "core/base/report.h"
#include "core/proof/ofrecord_inputs.h"
#include "core/runtime/sample_inputs.h"

namespace scalpel {

// Where the inputs of a run come from. What no file gives is random.
struct InputSpec {
    SampleOptions sample;
    // Each is FILE or INPUT=FILE: .npy, .npz, .pb, Polygraphy's .json, a test case's folder, or an image.
    std::vector<std::string> files;
    // Null if the file is no image.
    std::function<TensorPtr(const Path&, const Type& wanted)> readImage;
    std::optional<OfRecordInputs> records;  // Shuffled with the seed of `sample`.
};

// One or more sets. Each has the inputs that a caller must feed, in the model's order, and then any that
// override a default. A failure tells what was expected.
std::vector<Data> makeInputs(const ModelIndex& index, const InputSpec& spec, Report& report);

}  // namespace scalpel
