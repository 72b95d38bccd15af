#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

// Each lists what it found, with counts, and applies the edit to what the user ticks.
void chooseFusions(Document& document, QWidget* parent);
void chooseDecompositions(Document& document, QWidget* parent);

}  // namespace scalpel
