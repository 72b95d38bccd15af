#pragma once

#include <QScrollArea>

#include "ui/document/document.h"

namespace scalpel {

// Everything about the selected node or tensor, or about the model if nothing is selected.
class Inspector : public QScrollArea {
    Q_OBJECT

public:
    explicit Inspector(Document& document, QWidget* parent = nullptr);

private:
    void rebuild();

    Document& document_;
};

}  // namespace scalpel
