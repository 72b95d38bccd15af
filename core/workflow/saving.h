#pragma once

#include "core/analysis/snapshot.h"
#include "core/base/arguments.h"
#include "core/io/save.h"

namespace scalpel {

struct SaveRequest {
    ModelPtr model;
    ModelPtr original;  // To tell whether a fault came with the model.
    Path target;
    SaveOptions options;
    bool isKnownValid = false;
};

// ONNX's checker runs beside the save. A model that it refuses is saved with a warning.
Result<SavedModel> saveAndCheck(const SaveRequest& request, Workers& workers, const Progress& progress);

struct PartToSave {
    Edit cut;
    Path target;
};

// Makes each part from the whole model, and saves it. If one cannot be made, none is saved.
Report saveParts(const SnapshotPtr& whole, std::span<const PartToSave> parts, const SaveOptions& options,
                 const Progress& progress);

}  // namespace scalpel
