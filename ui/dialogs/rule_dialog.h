#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

// Asks what takes the place of the pattern's matches, and replaces them in one step. The rule is shown as
// text, and can be edited and saved. Returns whether it was applied.
bool askAndReplaceAll(Document& document, const Function& pattern, size_t matchCount, QWidget* parent);

}  // namespace scalpel
