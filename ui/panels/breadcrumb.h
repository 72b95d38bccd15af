#pragma once

#include <QWidget>

#include "ui/document/document.h"

namespace scalpel {

// main › If_3 › then_branch. Each step leads back to its graph, and a branch offers its siblings.
class Breadcrumb : public QWidget {
    Q_OBJECT

public:
    explicit Breadcrumb(Document& document, QWidget* parent = nullptr);

private:
    void rebuild();
    void addStep(size_t depth);

    Document& document_;
};

}  // namespace scalpel
