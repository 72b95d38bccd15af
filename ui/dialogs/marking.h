#pragma once

#include "ui/document/document.h"

class QWidget;

// What the pin, the O key, the menus and the inspector's checkbox have in common.

namespace scalpel {

bool isModelOutput(const ModelIndex& index, ValueRef tensor);
bool areModelOutputs(const ModelIndex& index, std::span<const ValueRef> tensors);

// Unmarks the tensors if all are outputs, and else marks the rest. Asks for any element type that is unknown.
void toggleOutputs(Document& document, std::span<const ValueRef> tensors, QWidget* parent);

// Asks for the type and shape of an output, and declares them.
void declareOutputType(Document& document, ValueRef tensor, QWidget* parent);

}  // namespace scalpel
