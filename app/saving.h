#pragma once

#include "app/command.h"
#include "core/io/save.h"

// For the commands that write a model.

namespace scalpel {

std::vector<Option> saveFlags();
SaveOptions saveOptions(const Invocation& invocation);

// `states` are the original and what each of the edits made of it. If ONNX Runtime no longer loads the last,
// this throws where a pass is to blame, and warns where an edit by hand is.
void requireStillLoading(const Invocation& invocation, std::span<const Edit> edits,
                         std::span<const ModelPtr> states);

// Throws if a pass has made a model that ONNX's checker refuses out of one that it took.
void requireStillValid(const Invocation& invocation, std::span<const Edit> edits,
                       std::span<const ModelPtr> states);

// To -o. A model that ONNX's checker refuses is saved with a warning.
void saveResult(const Invocation& invocation, const Model& model, const Model& original,
                const SaveOptions& options);

}  // namespace scalpel
