#include <QToolBar>

#include "ui/canvas/export.h"
#include "ui/dialogs/file_actions.h"
#include "ui/document/file_watcher.h"
#include "ui/kit/qt_text.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {
namespace {

void exportDocument(Document& document, QWidget* parent) {
    const auto path = askForTarget(parent, Actions::tr("Export the graph"),
                                   Path(document.file().path()).replace_extension(),
                                   {Actions::tr("SVG drawing (*.svg)"), Actions::tr("PNG image (*.png)"),
                                    Actions::tr("PDF document (*.pdf)")});
    if (!path) return;
    document.runTask(Actions::tr("Exporting"),
                     [picture = document.picture(), path = *path, theme = currentTheme()](const Progress&) {
                         return exportPicture(*picture, path, theme);
                     });
}

}  // namespace

void Actions::addFileMenu(QMenu& menu) const {
    addTool(menu.addAction(tr("&Open…"), QKeySequence::Open, &window, &MainWindow::browse), "open",
            tr("Open"));
    QMenu* recent = menu.addMenu(tr("Open &recent"));
    QObject::connect(recent, &QMenu::aboutToShow, recent, [&main = window, recent] {
        recent->clear();
        for (const QString& file : recentFiles())
            recent->addAction(withoutMnemonics(file), [&main, file] { main.open(toPath(file)); });
        recent->addSeparator();
        recent->addAction(tr("Clear the list"), clearRecentFiles)->setEnabled(!recentFiles().empty());
    });
    menu.addAction(tr("I&mport from TensorFlow or OneFlow…"), [&main = window] { main.importModel({}); });
    add(menu, tr("Re&load"), {Qt::Key_F5}, [](DocumentView& view) {
        reloadDocument(view.document(), view.document().file().externalData(), view.window());
    });
    add(menu, tr("Reload and replay the edits"), {Qt::SHIFT | Qt::Key_F5},
        [](DocumentView& view) { reloadAndReplay(view.document()); });
    add(menu, tr("Locate external &data…"), {},
        [](DocumentView& view) { locateExternalData(view.document(), view.window()); });
    add(menu, tr("Reload &without external data"), {},
        [](DocumentView& view) { reloadDocument(view.document(), {.ignore = true}, view.window()); });
    menu.addSeparator();
    addTool(add(menu, tr("&Save"), {QKeySequence::Save},
                [](DocumentView& view) { saveDocument(view.document(), view.window()); }),
            "save", tr("Save"));
    add(menu, tr("Save &as…"), {Qt::CTRL | Qt::SHIFT | Qt::Key_S},
        [](DocumentView& view) { saveDocumentAs(view.document(), view.window()); });
    add(menu, tr("Save with o&ptions…"), {},
        [](DocumentView& view) { saveDocumentWithOptions(view.document(), view.window()); });
    add(menu, tr("&Export the graph…"), {Qt::CTRL | Qt::SHIFT | Qt::Key_E},
        [](DocumentView& view) { exportDocument(view.document(), view.window()); });
    menu.addSeparator();
    add(menu, tr("Save the history as a rec&ipe…"), {},
        [](DocumentView& view) { saveRecipe(view.document(), view.window()); });
    add(menu, tr("Appl&y a recipe…"), {},
        [](DocumentView& view) { applyRecipe(view.document(), view.window()); });
    menu.addSeparator();
    menu.addAction(tr("&Close"), Qt::CTRL | Qt::Key_W, &window, &MainWindow::closeCurrentTab);
    menu.addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, &window, &QWidget::close);
    tools.addSeparator();
}

}  // namespace scalpel
