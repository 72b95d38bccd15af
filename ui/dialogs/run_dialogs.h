#pragma once

#include "ui/document/model_runner.h"

class QWidget;

namespace scalpel {

void chooseInputs(Document& document, ModelRunner& runner, QWidget* parent);

// Each asks for the step of the history or the file to measure against, and starts.
void askAndCompare(Document& document, ModelRunner& runner, QWidget* parent);
void askAndDiff(Document& document, ModelRunner& runner, QWidget* parent);

}  // namespace scalpel
