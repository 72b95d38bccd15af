#pragma once

#include "ui/document/model_runner.h"

class QWidget;

namespace scalpel {

// Asks for the parameters of an edit with a form made from its declaration, and applies it. The
// form starts with the edit's arguments, and leaves out the `fixed` ones. A refusal brings the form back.
// Returns whether the edit was made. A `reason` tells the user why they are asked.
bool askAndApply(Document& document, const Edit& edit, QWidget* parent, const StringList& fixed = {},
                 const QString& reason = {}, ModelRunner* runner = nullptr);

// Throws if the edit is refused. The window stays alive meanwhile.
void applyAndWait(Document& document, const Edit& edit);

}  // namespace scalpel
