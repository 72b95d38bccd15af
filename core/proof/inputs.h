#pragma once

#include "core/base/report.h"
#include "core/proof/ofrecord_inputs.h"
#include "core/runtime/sample_inputs.h"

namespace scalpel {

// Where the inputs of a run come from. What no file gives is random.
struct InputSpec {
    SampleOptions sample;
    // Each is FILE or INPUT=FILE: .npy, .npz, .pb, Polygraphy's .json, a test case's folder, an image, or a
    // folder with a set of inputs in each file. Or it is INPUT=VALUES.
    std::vector<std::string> files;
    // Null if the file is no image.
    std::function<TensorPtr(const Path&, const Type& wanted)> readImage;
    std::optional<OfRecordInputs> records;  // Shuffled with the seed of `sample`.
    std::optional<size_t> setCount;         // By default, as many as the files have.
};

// Where the values came from, for a verdict to name.
struct InputOrigin {
    std::vector<std::string> files;   // As the user wrote them. A data set's folder is one too.
    std::vector<std::string> madeUp;  // The inputs that no file gave.
    uint64_t seed = 0;
    size_t setCount = 1;

    bool isMadeUp() const { return !madeUp.empty(); }  // Wholly or in part.
};

// "made up with seed 0", "'a.npz' (3 sets), and 'mask' made up with seed 0"
std::string describe(const InputOrigin& origin);

// For the end of a failed run's message. Empty if nothing was made up.
std::string blameMadeUp(const InputOrigin& origin);

// Whether what follows INPUT= is values, such as [0.667, 1, 0.8], and no file.
bool isTypedValue(std::string_view text);

struct Inputs {
    // One or more. Each has the inputs that a caller must feed, in the model's order, and then any that
    // override a default.
    std::vector<Data> sets;
    InputOrigin origin;
};

// A failure tells what was expected.
Inputs loadInputs(const ModelIndex& index, const InputSpec& spec, Report& report);

// The same, but a folder is read one file at a time. Of more than `most` files, so many are taken, evenly
// spaced.
InputOrigin streamInputs(const ModelIndex& index, const InputSpec& spec, Report& report,
                         const Progress& progress, const std::function<void(const Data&)>& visit,
                         size_t most = SIZE_MAX);

Inputs firstInputs(const ModelIndex& index, const InputSpec& spec, Report& report);

// Only the sets.
std::vector<Data> makeInputs(const ModelIndex& index, const InputSpec& spec, Report& report);

}  // namespace scalpel
