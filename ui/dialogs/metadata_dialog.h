#pragma once

#include "ui/document/document.h"

class QWidget;

namespace scalpel {

void editMetadata(Document& document, QWidget* parent);

}  // namespace scalpel
