#include <QFileDialog>

#include "ui/dialogs/extensions_dialog.h"
#include "ui/dialogs/run_dialogs.h"
#include "ui/kit/qt_text.h"
#include "ui/panels/cost_panel.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {

void Actions::addRunMenu(QMenu& menu) const {
    add(menu, tr("Sample &inputs…"), {},
        [](DocumentView& view) { chooseInputs(view.document(), view.runner(), view.window()); });
    add(menu, tr("C&ustom operators and provider…"), {}, [&main = window](DocumentView& view) {
        if (!askAndLoadExtensions(view.document(), view.window())) return;
        for (DocumentView* each : main.findChildren<DocumentView*>()) each->document().forgetAnalyses();
    });
    menu.addSeparator();
    addTool(add(menu, tr("&Run, and show all magnitudes"), {Qt::CTRL | Qt::Key_R},
                [](DocumentView& view) { view.runner().runAll(); }),
            "run", tr("Run"));
    context.addSeparator();
    addForSelection(menu, tr("&Probe the values"), {Qt::Key_P}, [](DocumentView& view) {
        view.runner().probe(view.document().viewState().selectedAddresses());
    });
    add(menu, tr("Measure the unbounded si&zes"), {}, [](DocumentView& view) {
        view.showBounds();
        view.runner().measureSizes();
    });
    menu.addSeparator();
    add(menu, tr("Pro&file"), {Qt::CTRL | Qt::SHIFT | Qt::Key_R},
        [](DocumentView& view) { view.cost().profile(); });
    add(menu, tr("Load &a profile…"), {}, [](DocumentView& view) { view.cost().askForFiles(); });
    menu.addSeparator();
    addTool(add(menu, tr("&Compare results…"), {Qt::CTRL | Qt::Key_K},
                [](DocumentView& view) { askAndCompare(view.document(), view.runner(), view.window()); }),
            "compare", tr("Compare"));
    add(menu, tr("Show &differences…"), {Qt::CTRL | Qt::SHIFT | Qt::Key_K},
        [](DocumentView& view) { askAndDiff(view.document(), view.runner(), view.window()); });
    add(menu, tr("Convert to FP16, ca&librated"), {}, [](DocumentView& view) { view.runner().calibrate(); });
    menu.addSeparator();
    menu.addAction(tr("&Open a test case…"), [&main = window] {
        const QString folder = QFileDialog::getExistingDirectory(&main, tr("Open a test case"));
        if (!folder.isEmpty()) main.open(toPath(folder));
    });
    for (const bool withGradients : {false, true}) {
        add(menu, withGradients ? tr("Export one with &gradients…") : tr("&Export a test case…"), {},
            [withGradients](DocumentView& view) {
                const QString folder =
                    QFileDialog::getExistingDirectory(view.window(), tr("An empty folder for the test case"),
                                                      fromPath(folderOf(view.document().file().path())));
                if (!folder.isEmpty()) view.runner().exportTestCase(toPath(folder), withGradients);
            });
    }
}

}  // namespace scalpel
