#pragma once

#include <QTreeWidget>

#include "ui/document/document.h"

namespace scalpel {

// The layers of the graph that is shown. A branch is open exactly when its layer is open in the picture.
class LayerTree : public QTreeWidget {
    Q_OBJECT

public:
    explicit LayerTree(Document& document, QWidget* parent = nullptr);

private:
    void refresh();
    void showSelection();

    Document& document_;
    std::vector<QTreeWidgetItem*> items_;  // By layer.
    std::shared_ptr<const Layers> shown_;
};

}  // namespace scalpel
