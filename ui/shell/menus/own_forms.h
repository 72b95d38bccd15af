#pragma once

#include "ui/shell/document_view.h"

namespace scalpel {

// Completes the edit in the dialog or panel that was made for it, and applies it.
void openOwnForm(DocumentView& view, const Edit& edit);

}  // namespace scalpel
