#pragma once

#include "app/command.h"
#include "core/io/save.h"

// For the commands that write a model.

namespace scalpel {

std::vector<Option> saveFlags();
SaveOptions saveOptions(const Invocation& invocation);

// To -o. A model that ONNX's checker refuses is saved with a warning.
void saveResult(const Invocation& invocation, const Model& model, const Model& original,
                const SaveOptions& options);

}  // namespace scalpel
