#pragma once

#include "core/base/report.h"
#include "core/model/model.h"

namespace scalpel {

struct ExternalDataOptions {
    std::optional<Path> folder;  // Named by the user, and so trusted.
    bool ignore = false;
};

// Opens the files that the model's tensors refer to, without reading them. A tensor whose file is missing or
// refused keeps its reference, and the report says why. `modelPath` is empty for a model from memory.
Model attachExternalData(const Model& model, const Path& modelPath, const ExternalDataOptions& options,
                         Report& report);

// Whether `path`, with its links followed, lies under `folder`.
bool liesUnder(const Path& path, const Path& folder);

}  // namespace scalpel
