#pragma once

#include <QSplitter>

#include "ui/document/document.h"

class QLabel;
class QListWidget;

namespace scalpel {

// The model's inputs, outputs and layers. Outputs are reordered by dragging, or with Alt and an arrow key.
class Outline : public QSplitter {
    Q_OBJECT

public:
    explicit Outline(Document& document, QWidget* parent = nullptr);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Section {
        QLabel* heading = nullptr;
        QListWidget* list = nullptr;
    };

    Section addSection(const QString& name, QWidget* button);
    void addPanel(QLabel* heading, QWidget* button, QWidget* content);
    void fill(const Section& section, std::span<const ValueRef> tensors);
    void passOnSelection(const QListWidget& list);
    void rebuild();
    void shareHeight();
    void showSelection();
    void moveCurrentOutput(int by);
    void applyOrder();

    Document& document_;
    Section inputs_;
    Section outputs_;
    bool isArrangedByUser_ = false;
};

}  // namespace scalpel
