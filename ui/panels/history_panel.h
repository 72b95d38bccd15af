#pragma once

#include <QWidget>

#include "ui/document/document.h"

namespace scalpel {

// The steps, where a click goes to one, and the buttons that copy them as a script.
class HistoryPanel : public QWidget {
    Q_OBJECT

public:
    explicit HistoryPanel(Document& document, QWidget* parent = nullptr);
};

}  // namespace scalpel
