#pragma once

#include "ui/document.h"

class QWidget;

namespace scalpel {

void editMetadata(Document& document, QWidget* parent);

}  // namespace scalpel
