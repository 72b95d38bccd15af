#pragma once

#include "ui/document/document.h"

class QWidget;

// The questions that surround opening, saving and closing. Those that return a bool wait for the save, and
// say whether to go on.

namespace scalpel {

std::vector<Path> askForModels(QWidget* parent);

// Each filter is like "Name (*.ending)", and gives its ending to a name that has none.
std::optional<Path> askForTarget(QWidget* parent, const QString& title, const Path& suggestion,
                                 const QStringList& filters);

bool saveDocument(Document& document, QWidget* parent);
bool saveDocumentAs(Document& document, QWidget* parent, const SaveOptions& options = {});
void saveDocumentWithOptions(Document& document, QWidget* parent);

// Offers to save a modified document first.
bool confirmDiscarding(Document& document, QWidget* parent);

void reloadDocument(Document& document, const ExternalDataOptions& options, QWidget* parent);
void locateExternalData(Document& document, QWidget* parent);

// Each edit makes one part from the current model, which stays as it is.
void askAndSaveHalves(Document& document, const std::array<Edit, 2>& halves, QWidget* parent);

void saveRecipe(Document& document, QWidget* parent);
void applyRecipe(Document& document, QWidget* parent);

}  // namespace scalpel
