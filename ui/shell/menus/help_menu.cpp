#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QMenuBar>
#include <QTreeWidget>

#include "core/base/text.h"
#include "core/runtime/runtime_types.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/widgets.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {
namespace {

using Rows = QList<QStringList>;

// The canvas handles these itself, so no menu shows them.
Rows canvasKeys() {
    return {{Actions::tr("Pan; scroll"), Actions::tr("Drag; wheel")},
            {Actions::tr("Zoom at the pointer"), Actions::tr("Ctrl+wheel")},
            {Actions::tr("Add to the selection; select a box"), Actions::tr("Ctrl+click; Shift+drag")},
            {Actions::tr("Walk to a producer, reader or neighbour"), Actions::tr("Arrows")},
            {Actions::tr("Add that one to the selection"), Actions::tr("Ctrl+arrows")},
            {Actions::tr("Step through a node's results and weights"), "T"},
            {Actions::tr("Enter a subgraph, or open a layer"), Actions::tr("Enter, double-click")},
            {Actions::tr("Back to the inputs"), Actions::tr("Home")},
            {Actions::tr("Select nothing"), Actions::tr("Esc")}};
}

void showKeys(MainWindow& window) {
    QDialog dialog(&window);
    dialog.setWindowTitle(Actions::tr("Keys and mouse"));
    dialog.resize(560, 600);
    auto* tree = new QTreeWidget;
    tree->setAccessibleName(dialog.windowTitle());
    tree->setColumnCount(2);
    tree->setHeaderHidden(true);
    tree->setColumnWidth(0, 330);
    const auto addGroup = [&](const QString& title, const Rows& rows) {
        if (rows.empty()) return;
        auto* group = new QTreeWidgetItem(tree, {title});
        QFont bold = tree->font();
        bold.setWeight(QFont::DemiBold);
        group->setFont(0, bold);
        for (const QStringList& row : rows) new QTreeWidgetItem(group, row);
    };
    addGroup(Actions::tr("On the graph"), canvasKeys());
    for (const QAction* menu : window.menuBar()->actions()) {
        Rows rows;
        for (const QAction* action : menu->menu()->actions()) {
            if (!action->shortcut().isEmpty())
                rows.push_back({action->text().remove('&').remove(u'…'),
                                action->shortcut().toString(QKeySequence::NativeText)});
        }
        addGroup(menu->text().remove('&'), rows);
    }
    tree->expandAll();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* layout = new QVBoxLayout(&dialog);
    layout->addWidget(tree);
    layout->addWidget(buttons);
    dialog.exec();
}

void showAbout(MainWindow& window) {
    QMessageBox::about(&window, Actions::tr("About Scalpel"),
                       Actions::tr("Scalpel %1\nSurgery on ONNX graphs.\n\nQt %2\nONNX Runtime %3\n%4")
                           .arg(QCoreApplication::applicationVersion(), qVersion(), toQt(runtimeVersion()),
                                QString(SCALPEL_LIBRARIES).replace(", ", "\n")));
}

}  // namespace

void Actions::addHelpMenu(QMenu& menu) const {
    menu.addAction(tr("&Keys and mouse"), Qt::Key_F1, [&main = window] { showKeys(main); });
    menu.addAction(tr("&About Scalpel"), [&main = window] { showAbout(main); });
}

}  // namespace scalpel
