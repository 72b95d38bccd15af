#include "ui/dialogs/target_dialogs.h"
#include "ui/panels/target_bar.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {

void Actions::addTargetMenu(QMenu& menu) const {
    add(menu, tr("&Compile for the target"), {Qt::Key_F9}, [](DocumentView& view) {
        view.showProblems();
        view.targetBar().compile();
    });
    add(menu, tr("Make it &fit"), {Qt::SHIFT | Qt::Key_F9}, [](DocumentView& view) {
        view.showProblems();
        view.targetBar().makeItFit();
    });
    add(menu, tr("&Shrink to the cause…"), {}, [&main = window](DocumentView& view) {
        const std::string target = view.targetBar().target();
        askAndReduce(
            view.document(), target, view.targetRunner().compileRequest(target),
            [&main](const Path& path) { main.open(path); }, view.window());
    });
    add(menu, tr("The compiler's &Python…"), {},
        [](DocumentView& view) { chooseCompilerPython(view.targetBar().target(), view.window()); });
    menu.addSeparator();
    addEdits(menu, MenuEntry::Section::Cures);
}

}  // namespace scalpel
