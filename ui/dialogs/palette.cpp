#include "ui/dialogs/palette.h"

#include <algorithm>

#include <QBoxLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenuBar>
#include <QTreeWidget>

#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

struct Entry {
    QAction* action;
    QString menu;
};

QString plain(QString text) {
    return text.replace("&&", "\n").remove('&').replace('\n', '&');
}

void collect(const QList<QAction*>& actions, const QString& menu, std::vector<Entry>& entries) {
    for (QAction* action : actions) {
        if (action->menu()) {
            collect(action->menu()->actions(), plain(action->text()), entries);
        } else if (!action->isSeparator()) {
            entries.push_back({action, menu});
        }
    }
}

// Those that can be run come first, and among them those whose name has the first word.
void fill(QTreeWidget& list, std::vector<Entry> entries, const QString& query) {
    const QStringList words = query.split(' ', Qt::SkipEmptyParts);
    std::erase_if(entries, [&](const Entry& entry) {
        const QString text = entry.menu + ' ' + plain(entry.action->text()) + ' ' + entry.action->toolTip();
        return !std::ranges::all_of(
            words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
    });
    std::ranges::stable_sort(entries, {}, [&](const Entry& entry) {
        const qsizetype position =
            plain(entry.action->text()).indexOf(words.value(0), 0, Qt::CaseInsensitive);
        return std::tuple(!entry.action->isEnabled(), position < 0, position > 0);
    });
    list.clear();
    for (const auto& [action, menu] : entries) {
        auto* item = new QTreeWidgetItem(
            &list, {plain(action->text()), menu, action->shortcut().toString(QKeySequence::NativeText)});
        item->setData(0, Qt::UserRole, QVariant::fromValue(action));
        item->setDisabled(!action->isEnabled());
        for (const int column : {1, 2}) item->setForeground(column, currentTheme().faintText);
    }
    if (!entries.empty() && entries.front().action->isEnabled()) list.setCurrentItem(list.topLevelItem(0));
}

}  // namespace

void showPalette(QMainWindow& window) {
    std::vector<Entry> entries;
    collect(window.menuBar()->actions(), {}, entries);
    QDialog dialog(&window, Qt::Dialog | Qt::FramelessWindowHint);
    dialog.setWindowTitle(QObject::tr("Commands"));
    setRole(&dialog, "popup");
    auto* query = new QLineEdit;
    query->setAccessibleName(QObject::tr("Command"));
    query->setPlaceholderText(QObject::tr("Type a command"));
    auto* list = new QTreeWidget;
    list->setColumnCount(3);
    list->setHeaderHidden(true);
    list->setRootIsDecorated(false);
    list->setFocusPolicy(Qt::NoFocus);
    list->setColumnWidth(0, 320);
    list->setColumnWidth(1, 90);
    auto* layout = new QVBoxLayout(&dialog);
    layout->addWidget(query);
    layout->addWidget(list);
    steerWithArrows(*query, *list);
    QObject::connect(query, &QLineEdit::textChanged, list,
                     [&](const QString& text) { fill(*list, entries, text); });
    QObject::connect(query, &QLineEdit::returnPressed, &dialog, &QDialog::accept);
    QObject::connect(list, &QTreeWidget::itemClicked, &dialog, [&](const QTreeWidgetItem* item) {
        if (!item->isDisabled()) dialog.accept();
    });
    fill(*list, entries, {});
    dialog.setGeometry(QRect(window.mapToGlobal(QPoint(window.width() / 2 - 290, 80)), QSize(580, 420)));
    if (dialog.exec() != QDialog::Accepted || !list->currentItem()) return;
    QMetaObject::invokeMethod(list->currentItem()->data(0, Qt::UserRole).value<QAction*>(), &QAction::trigger,
                              Qt::QueuedConnection);
}

}  // namespace scalpel
