#pragma once

#include "ui/document/model_runner.h"

namespace scalpel {

// `edit` has the selection to exclude. Afterwards the result is compared with what was there before.
void askAndQuantise(Document& document, ModelRunner& runner, const Edit& edit, QWidget* parent);

}  // namespace scalpel
