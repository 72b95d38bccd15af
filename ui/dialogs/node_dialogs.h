#pragma once

#include "ui/document/document.h"

class QLineEdit;
class QWidget;

// The small forms that change one node or tensor.

namespace scalpel {

void editAttributes(Document& document, NodeRef node, QWidget* parent);
void connectAnInput(Document& document, NodeRef node, QWidget* parent);
void renameSelected(Document& document, QWidget* parent);

// A field that completes the names of the tensors that a graph can see.
QLineEdit* tensorField(const PicturePtr& picture, ScopeRef scope);

// "B (now 'bias')" for each input that the node has or may have.
QStringList describeInputs(const ModelIndex& index, NodeRef node);

Edit connection(const ModelIndex& index, NodeRef node, int slot, const std::string& tensor);

}  // namespace scalpel
