#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

// Shows a weight's values, and edits those of a small one.
void showWeight(Document& document, ValueRef weight, QWidget* parent);

void exportTensor(Document& document, const TensorPtr& tensor, std::string_view name, QWidget* parent);
void replaceWeight(Document& document, const std::string& address, QWidget* parent);

}  // namespace scalpel
