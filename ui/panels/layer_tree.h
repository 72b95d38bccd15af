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
    struct Listed {
        int layer = -1;
        std::string key;
        QTreeWidgetItem* item = nullptr;
    };

    void refresh();
    void showSelection();
    std::vector<Listed> findListed(const Layers& layers) const;
    void makeItems(const Layers& layers);
    int layerOf(const QTreeWidgetItem* item) const;
    QTreeWidgetItem* itemOf(int layer) const;

    Document& document_;
    std::vector<Listed> listed_;      // By the number of the layer, and so parents first.
    std::set<std::string> unfolded_;  // The keys of the layers whose children have items.
};

}  // namespace scalpel
