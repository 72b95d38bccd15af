#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

// Asks for libraries of custom operators and for a provider, and loads them. Returns whether it has.
bool askAndLoadExtensions(Document& document, QWidget* parent);

}  // namespace scalpel
