#pragma once

#include "app/command.h"
#include "core/io/save.h"
#include "core/workflow/editing.h"

// For the commands that write a model.

namespace scalpel {

std::vector<Option> saveFlags();

// Applies the edits, prints what they report, and saves to -o. Returns nothing if the results were compared
// and differ, and then writes nothing.
std::optional<EditedModel> editAndSave(const Invocation& invocation, EditRequest request);

}  // namespace scalpel
