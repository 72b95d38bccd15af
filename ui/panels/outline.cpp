#include "ui/panels/outline.h"

#include <limits>
#include <map>
#include <set>

#include <QAction>
#include <QBoxLayout>
#include <QGuiApplication>
#include <QListWidget>

#include "core/base/text.h"
#include "ui/dialogs/marking.h"
#include "ui/dialogs/outputs_dialog.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"
#include "ui/panels/layer_tree.h"

namespace scalpel {
namespace {

// It knows what it shows, so that an edit which only renumbers its tensor repaints nothing.
struct TensorItem : QListWidgetItem {
    using QListWidgetItem::QListWidgetItem;

    ValueRef tensor = kNone;
    std::optional<std::pair<std::string, scalpel::Type>> shown;
};

ValueRef tensorOf(const QListWidgetItem* item) {
    return dynamic_cast<const TensorItem&>(*item).tensor;
}

}  // namespace

Outline::Outline(Document& document, QWidget* parent) : QSplitter(Qt::Vertical, parent), document_(document) {
    setHandleWidth(1);
    setChildrenCollapsible(false);
    setMinimumWidth(150);
    QToolButton* edit = iconButton("edit", tr("Set outputs…"));
    connect(edit, &QToolButton::clicked, this, [this] {
        if (document_.picture()) editOutputList(document_, this);
    });
    inputs_ = addSection(tr("Inputs"), nullptr);
    outputs_ = addSection(tr("Outputs"), edit);
    addPanel(plainLabel(tr("Layers").toUpper(), "heading"), nullptr, new LayerTree(document));
    widget(2)->hide();
    connect(this, &QSplitter::splitterMoved, this, [this] { isArrangedByUser_ = true; });

    QListWidget* list = outputs_.list;
    list->setDragDropMode(QAbstractItemView::InternalMove);
    connect(list->model(), &QAbstractItemModel::rowsMoved, this, &Outline::applyOrder);
    list->setContextMenuPolicy(Qt::ActionsContextMenu);
    list->addAction(tr("Move up"), Qt::ALT | Qt::Key_Up, this, [this] { moveCurrentOutput(-1); });
    list->addAction(tr("Move down"), Qt::ALT | Qt::Key_Down, this, [this] { moveCurrentOutput(1); });
    list->addAction(tr("Unmark"), QKeySequence::Delete, this, [this, list] {
        if (list->currentItem()) toggleOutputs(document_, std::array{tensorOf(list->currentItem())}, this);
    });
    for (QAction* action : list->actions()) action->setShortcutContext(Qt::WidgetShortcut);

    connect(&document, &Document::changed, this, [this](Document::Changes changes) {
        if (changes.testFlag(Document::Change::Picture)) rebuild();
        if (changes.testFlag(Document::Change::Selection)) showSelection();
    });
}

Outline::Section Outline::addSection(const QString& name, QWidget* button) {
    const Section section{plainLabel(name.toUpper(), "heading"), new QListWidget};
    section.list->setAccessibleName(name);
    section.list->setItemDelegate(new TwoLineDelegate(this));
    section.list->setUniformItemSizes(true);
    section.list->setMinimumHeight(40);
    section.list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    section.list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    connect(section.list, &QListWidget::itemClicked, this,
            [this, list = section.list] { passOnSelection(*list); });
    connect(section.list, &QListWidget::itemSelectionChanged, this,
            [this, list = section.list] { passOnSelection(*list); });

    addPanel(section.heading, button, section.list);
    return section;
}

// With Ctrl, what is selected elsewhere stays so.
void Outline::passOnSelection(const QListWidget& list) {
    const bool adds = QGuiApplication::keyboardModifiers().testFlag(Qt::ControlModifier);
    Selection selection = adds ? document_.viewState().selection() : Selection();
    for (int row = 0; row < list.count(); ++row) {
        const Match match{.value = tensorOf(list.item(row))};
        std::erase(selection, match);
        if (list.item(row)->isSelected()) selection.push_back(match);
    }
    const QListWidgetItem* current = list.currentItem();
    if (selection.empty() && !adds) return;
    document_.viewState().select(std::move(selection));
    if (current && current->isSelected()) document_.viewState().reveal({.value = tensorOf(current)}, true);
}

void Outline::addPanel(QLabel* heading, QWidget* button, QWidget* content) {
    auto* header = new QHBoxLayout;
    header->setContentsMargins(12, button ? 6 : 12, 6, 4);
    header->addWidget(heading, 1);
    if (button) header->addWidget(button);
    auto* panel = new QWidget(this);
    setRole(panel, "panel");
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(header);
    layout->addWidget(content);
}

void Outline::fill(const Section& section, std::span<const ValueRef> tensors) {
    const Snapshot& snapshot = *document_.picture()->snapshot();
    const QIcon newOutput = themedIcon("output", &Theme::accent);
    const QSignalBlocker blocker(section.list);
    section.heading->setText(
        QString("%1  %2").arg(section.list->accessibleName().toUpper(), toQt(formatCount(tensors.size()))));
    // Items are reused, which keeps the scroll position.
    const auto count = static_cast<int>(tensors.size());
    if (section.list->count() > count)
        section.list->model()->removeRows(count, section.list->count() - count);
    for (int row = 0; row < std::ssize(tensors); ++row) {
        auto& item = row < section.list->count() ? dynamic_cast<TensorItem&>(*section.list->item(row))
                                                 : *new TensorItem(section.list);
        item.tensor = tensors[row];
        const Value& value = snapshot.index().value(item.tensor);
        const bool isNew =
            section.list == outputs_.list && !document_.viewState().wasOutputWhenOpened(value.name);
        if (isNew == item.icon().isNull()) item.setIcon(isNew ? newOutput : QIcon());
        // This is the model's interface, so it shows what is declared.
        const ValueInfo* declared = value.input ? value.input : value.stored;
        Type type = declared ? declared->type : snapshot.shapes().type(item.tensor);
        if (item.shown && item.shown->first == value.name && item.shown->second == type) continue;
        const QString detail = toQt(toString(type));
        item.setText(displayName(value.name));
        item.setData(TwoLineDelegate::kDetailRole, detail);
        item.setToolTip(plainToolTip(item.text() + '\n' + detail));
        item.shown.emplace(value.name, std::move(type));
    }
}

void Outline::rebuild() {
    fill(inputs_, document_.index().requiredInputs());
    fill(outputs_, document_.index().scope(kMainScope).outputs);
    shareHeight();
}

// Each list gets what its rows need, if that leaves the others theirs or a fair share. The last gets the
// rest.
void Outline::shareHeight() {
    constexpr int kHeightForLayers = 200;
    if (isArrangedByUser_) return;
    const auto needed = [](const Section& section) {
        const int header = section.list->parentWidget()->layout()->itemAt(0)->sizeHint().height();
        return header + section.list->count() * section.list->sizeHintForRow(0) +
               2 * section.list->frameWidth() + 8;
    };
    const int room = height() - (widget(2)->isHidden() ? 0 : std::min(kHeightForLayers, height() / 3));
    const int inputs = std::min(needed(inputs_), std::max(room / 2, room - needed(outputs_)));
    const int outputs = widget(2)->isHidden() ? room - inputs : std::min(needed(outputs_), room - inputs);
    setSizes({inputs, outputs, height() - inputs - outputs});
}

void Outline::resizeEvent(QResizeEvent* event) {
    QSplitter::resizeEvent(event);
    shareHeight();
}

void Outline::showSelection() {
    std::set<ValueRef> selected;
    for (const Match& match : document_.viewState().selection()) selected.insert(match.value);
    for (QListWidget* list : {inputs_.list, outputs_.list}) {
        const QSignalBlocker blocker(list);
        for (int row = 0; row < list->count(); ++row) {
            QListWidgetItem* item = list->item(row);
            const bool isSelected = selected.contains(tensorOf(item));
            if (isSelected && selected.size() == 1) list->setCurrentRow(row, QItemSelectionModel::NoUpdate);
            if (item->isSelected() != isSelected) item->setSelected(isSelected);
        }
    }
}

void Outline::moveCurrentOutput(int by) {
    const int row = outputs_.list->currentRow();
    if (row < 0 || row + by < 0 || row + by >= outputs_.list->count()) return;
    outputs_.list->model()->moveRow({}, row, {}, by > 0 ? row + by + 1 : row + by);
}

void Outline::applyOrder() {
    std::map<std::string, int> rows;
    for (int row = 0; row < outputs_.list->count(); ++row)
        rows.emplace(document_.index().value(tensorOf(outputs_.list->item(row))).name, row);
    document_.applyInTurn([rows](const Model& model) {
        StringList names;
        for (const ValueInfo& output : model.graph->outputs) names.push_back(output.name);
        std::ranges::stable_sort(names, {}, [&](const std::string& name) {
            return rows.contains(name) ? rows.at(name) : std::numeric_limits<int>::max();
        });
        return Edit{"outputs", {{"replace", names}}};
    });
}

}  // namespace scalpel
