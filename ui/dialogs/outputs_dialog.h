#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

// Lets the user type or paste the whole list of outputs, or mark all but some.
void editOutputList(Document& document, QWidget* parent);

}  // namespace scalpel
