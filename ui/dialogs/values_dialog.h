#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

// A tensor from a run: its statistics and values, and its channels as pictures if it is shaped like an image.
void showValues(Document& document, const TensorPtr& tensor, const QString& name, QWidget* parent);

}  // namespace scalpel
