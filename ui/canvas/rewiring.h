#pragma once

#include "ui/document/document.h"

class QWidget;

// What happens when a tensor is dragged from its edge and dropped.

namespace scalpel {

// The item that would take a tensor dropped there, or -1.
int dropTarget(const Picture& picture, const Hit& hit);

// Asks which input is meant, where that is not plain.
void dropTensor(Document& document, ValueRef tensor, const Hit& hit, const QPoint& globalPosition,
                QWidget* parent);

}  // namespace scalpel
