#pragma once

#include "ui/lab/lab.h"

class QWidget;

namespace scalpel {

void chooseInputs(Document& document, Lab& lab, QWidget* parent);

// Each asks for the step of the history or the file to measure against, and starts.
void askAndCompare(Document& document, Lab& lab, QWidget* parent);
void askAndDiff(Document& document, Lab& lab, QWidget* parent);

}  // namespace scalpel
