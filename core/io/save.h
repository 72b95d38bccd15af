#pragma once

#include <map>

#include "core/base/progress.h"
#include "core/base/report.h"
#include "core/model/model.h"

namespace scalpel {

enum class Storage : uint8_t {
    Keep,  // Each tensor as the source had it; external all the same if the file would near 2 GB.
    Inline,
    External,
};

// Where a save put each weight, so that the next save to the same file can leave them there.
struct StoredWeight {
    std::vector<KeyValue> entries;
    FileStamp file;
};
using StoredWeights = std::map<std::weak_ptr<const Blob>, StoredWeight, std::owner_less<>>;

struct SaveOptions {
    Storage storage = Storage::Keep;
    std::string dataName;             // Relative to the model's folder. By default, its name and ".data".
    uint64_t threshold = 1024;        // Smaller tensors stay in the model file.
    std::optional<bool> oneDataFile;  // Or one for each tensor. By default, as the source had it.
    // Weights that are missing or refused stay references to their file, wherever the model goes.
    bool allowAbsentWeights = false;
    uint64_t largestModelFile = 2'000'000'000;  // Protobuf stops at 2 GiB.
    StoredWeights earlier;
    Path source;  // Unless the save replaces this file, the data that the model was read from must stay.
    Durability durability = Durability::Lasting;
};

struct SavedModel {
    Report report;
    StoredWeights weights;
};

// The target is the old model or the new one at every moment, and every snapshot stays readable. A name that
// ends in .onnxtxt gets the text form.
Result<SavedModel> saveModel(const Model& model, const Path& target, const SaveOptions& options = {},
                             const Progress& progress = {});

// The binary form, with all weights inline.
Result<std::string> saveModelToBytes(const Model& model);

}  // namespace scalpel
