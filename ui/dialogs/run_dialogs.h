#pragma once

#include "ui/document/model_runner.h"

class QWidget;

class QFormLayout;

namespace scalpel {

void chooseInputs(Document& document, ModelRunner& runner, QWidget* parent);

// Each asks for the step of the history or the file to measure against, and starts.
// For the form of an edit that reads the sample inputs: what they are, and a way to choose them.
void addSampleInputsRow(QFormLayout& form, Document& document, ModelRunner& runner);

void askAndCompare(Document& document, ModelRunner& runner, QWidget* parent);
void askAndDiff(Document& document, ModelRunner& runner, QWidget* parent);

}  // namespace scalpel
