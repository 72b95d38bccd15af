#pragma once

#include "ui/document.h"

class QWidget;

// The questions that surround opening, saving and closing. Those that return a bool wait for the save, and
// say whether to go on.

namespace scalpel {

std::vector<Path> askForModels(QWidget* parent);

bool saveDocument(Document& document, QWidget* parent);
bool saveDocumentAs(Document& document, QWidget* parent, const SaveOptions& options = {});
void saveDocumentWithOptions(Document& document, QWidget* parent);

// Offers to save a modified document first.
bool confirmDiscarding(Document& document, QWidget* parent);

void reloadDocument(Document& document, const ExternalDataOptions& options, QWidget* parent);
void locateExternalData(Document& document, QWidget* parent);

void exportDocument(Document& document, QWidget* parent);

}  // namespace scalpel
