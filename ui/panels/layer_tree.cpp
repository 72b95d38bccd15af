#include "ui/panels/layer_tree.h"

#include <algorithm>
#include <utility>

#include <QHeaderView>
#include <QScrollBar>

#include "core/base/text.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"

namespace scalpel {
namespace {

QTreeWidgetItem* makeItem(const Layer& layer, QTreeWidgetItem* parent) {
    auto* item = new QTreeWidgetItem(parent, {toQt(layer.name)});
    item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    item->setToolTip(0, plainToolTip(toQt(layer.path + '\n' + layer.type).trimmed()));
    return item;
}

}  // namespace

LayerTree::LayerTree(Document& document, QWidget* parent) : QTreeWidget(parent), document_(document) {
    setAccessibleName(tr("Layers"));
    setColumnCount(2);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setIndentation(14);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    setColumnWidth(1, 64);
    connect(this, &QTreeWidget::itemExpanded, this,
            [this](QTreeWidgetItem* item) { document_.viewState().setLayerOpen(layerOf(item), true); });
    connect(this, &QTreeWidget::itemCollapsed, this,
            [this](QTreeWidgetItem* item) { document_.viewState().setLayerOpen(layerOf(item), false); });
    connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (!selectedItems().empty()) document_.viewState().revealLayer(layerOf(selectedItems().front()));
    });
    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture)) refresh();
        if (changes.testFlag(Document::Change::Selection)) showSelection();
    });
}

int LayerTree::layerOf(const QTreeWidgetItem* item) const {
    return std::ranges::find(listed_, item, &Listed::item)->layer;
}

QTreeWidgetItem* LayerTree::itemOf(int layer) const {
    const auto found = std::ranges::lower_bound(listed_, layer, {}, &Listed::layer);
    return found != listed_.end() && found->layer == layer ? found->item : nullptr;
}

// A large model has thousands of layers, of which few are ever looked at.
std::vector<LayerTree::Listed> LayerTree::findListed(const Layers& layers) const {
    std::vector<Listed> listed;
    std::vector<bool> listsChildren(layers.all.size());
    for (int number = 0; number < std::ssize(layers.all); ++number) {
        const Layer& layer = layers.all[number];
        if (layer.parent >= 0 && !listsChildren[layer.parent]) continue;
        listed.push_back({number, layer.key});
        listsChildren[number] = unfolded_.contains(layer.key);
    }
    return listed;
}

void LayerTree::refresh() {
    const Diagram& diagram = document_.picture()->diagram();
    const Layers& layers = *diagram.layers;
    // Below the first level, a layer that is only open by default would make the tree very long.
    const auto isExpanded = [&](int layer) {
        return diagram.isLayerOpen[layer] &&
               (layers.all[layer].parent < 0 || std::ranges::contains(diagram.framedLayers, layer));
    };
    for (int layer = 0; layer < std::ssize(layers.all); ++layer) {
        if (isExpanded(layer)) unfolded_.insert(layers.all[layer].key);
    }
    const QSignalBlocker blocker(this);
    const int scrolled = verticalScrollBar()->value();
    makeItems(layers);
    for (const auto& [layer, key, item] : listed_) {
        if (item->isExpanded() != isExpanded(layer)) item->setExpanded(isExpanded(layer));
    }
    executeDelayedItemsLayout();
    verticalScrollBar()->setValue(scrolled);
    parentWidget()->setVisible(!layers.all.empty());
}

void LayerTree::makeItems(const Layers& layers) {
    const std::vector<Listed> earlier = std::exchange(listed_, findListed(layers));
    const bool isSame = std::ranges::equal(earlier, listed_, {}, &Listed::key, &Listed::key);
    if (!isSame) clear();
    for (size_t place = 0; place < listed_.size(); ++place) {
        const Layer& layer = layers.all[listed_[place].layer];
        QTreeWidgetItem*& item = listed_[place].item;
        item = isSame ? earlier[place].item
                      : makeItem(layer, layer.parent < 0 ? invisibleRootItem() : itemOf(layer.parent));
        item->setText(1, toQt(formatCount(layer.operatorCount)));
        item->setForeground(1, currentTheme().faintText);
    }
}

void LayerTree::showSelection() {
    const int layer = document_.viewState().selectedLayer();
    if (layer >= 0 && !itemOf(layer)) {
        const std::vector<Layer>& layers = document_.picture()->diagram().layers->all;
        for (int outer = layers[layer].parent; outer >= 0; outer = layers[outer].parent)
            unfolded_.insert(layers[outer].key);
        refresh();
    }
    const QSignalBlocker blocker(this);
    if (layer < 0) {
        clearSelection();
    } else {
        setCurrentItem(itemOf(layer));
    }
}

}  // namespace scalpel
