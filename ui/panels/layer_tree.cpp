#include "ui/panels/layer_tree.h"

#include <algorithm>

#include <QHeaderView>

#include "core/base/text.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"

namespace scalpel {

LayerTree::LayerTree(Document& document, QWidget* parent) : QTreeWidget(parent), document_(document) {
    setAccessibleName(tr("Layers"));
    setColumnCount(2);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setIndentation(14);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    setColumnWidth(1, 64);
    const auto layerOf = [](const QTreeWidgetItem* item) { return item->data(0, Qt::UserRole).toInt(); };
    connect(this, &QTreeWidget::itemExpanded, this,
            [=, this](QTreeWidgetItem* item) { document_.viewState().setLayerOpen(layerOf(item), true); });
    connect(this, &QTreeWidget::itemCollapsed, this,
            [=, this](QTreeWidgetItem* item) { document_.viewState().setLayerOpen(layerOf(item), false); });
    connect(this, &QTreeWidget::itemSelectionChanged, this, [=, this] {
        if (!selectedItems().empty()) document_.viewState().revealLayer(layerOf(selectedItems().front()));
    });
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture)) refresh();
        if (changes.testFlag(Document::Change::Selection)) showSelection();
    });
}

void LayerTree::refresh() {
    const Diagram& diagram = document_.picture()->diagram();
    const std::vector<Layer>& layers = diagram.layers->all;
    const QSignalBlocker blocker(this);
    const auto isSame = [](const Layer& a, const Layer& b) { return a.key == b.key && a.parent == b.parent; };
    const bool isNew = !shown_ || !std::ranges::equal(shown_->all, layers, isSame);
    if (isNew) {
        clear();
        items_.clear();
        for (const Layer& layer : layers) {
            auto* item = new QTreeWidgetItem(layer.parent < 0 ? invisibleRootItem() : items_[layer.parent],
                                             {toQt(layer.name)});
            item->setData(0, Qt::UserRole, static_cast<int>(items_.size()));
            item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
            item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
            item->setToolTip(0, plainToolTip(toQt(layer.path + '\n' + layer.type).trimmed()));
            items_.push_back(item);
        }
    }
    const bool isRecoloured = !items_.empty() && items_.front()->foreground(1) != currentTheme().faintText;
    for (size_t i = 0; i < layers.size(); ++i) {
        if (isNew || shown_->all[i].operatorCount != layers[i].operatorCount)
            items_[i]->setText(1, toQt(formatCount(layers[i].operatorCount)));
        if (isNew || isRecoloured) items_[i]->setForeground(1, currentTheme().faintText);
        // Below the first level, a layer that is only open by default would make the tree very long.
        const bool isExpanded =
            diagram.isLayerOpen[i] &&
            (layers[i].parent < 0 || std::ranges::contains(diagram.framedLayers, static_cast<int>(i)));
        if (items_[i]->isExpanded() != isExpanded) items_[i]->setExpanded(isExpanded);
    }
    shown_ = diagram.layers;
    parentWidget()->setVisible(!layers.empty());
}

void LayerTree::showSelection() {
    const QSignalBlocker blocker(this);
    const int layer = document_.viewState().selectedLayer();
    if (layer < 0) {
        clearSelection();
    } else {
        setCurrentItem(items_[layer]);
    }
}

}  // namespace scalpel
