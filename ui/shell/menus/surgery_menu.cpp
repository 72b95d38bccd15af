#include "ui/dialogs/weight_dialog.h"
#include "ui/panels/cut_bar.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {
namespace {

void addCuts(const Actions& actions, QMenu& menu) {
    actions.addForSelection(menu, Actions::tr("&Cut here, as a new output"), {Qt::Key_C},
                            [](DocumentView& view) { view.cutBar().toggleOutputs(); });
    actions.addForSelection(menu, Actions::tr("Cut here, as a &new input"), {Qt::SHIFT | Qt::Key_C},
                            [](DocumentView& view) { view.cutBar().toggleInputs(); });
    actions.addForSelection(
        menu, Actions::tr("Cut around the selection"), {},
        [](DocumentView& view) { view.cutBar().cutAroundSelection(); }, hasNodes);
    actions.add(menu, Actions::tr("Select the unsupported nodes"), {}, &DocumentView::selectUnsupported);
    actions.add(menu, Actions::tr("&Keep the part that is cut"), {Qt::CTRL | Qt::Key_Return},
                [](DocumentView& view) { view.cutBar().keepPart(); });
    actions.add(menu, Actions::tr("Save both &halves…"), {},
                [](DocumentView& view) { view.cutBar().saveHalves(); });
}

void exportSelectedWeight(DocumentView& view) {
    const ModelIndex& index = view.document().index();
    const ValueRef weight = soleTensor(view.document());
    exportTensor(view.document(), index.storedValue(weight), index.value(weight).name, view.window());
}

}  // namespace

void Actions::addSurgeryMenu(QMenu& menu) const {
    using enum MenuEntry::Section;
    const auto addSeparator = [&] {
        menu.addSeparator();
        context.addSeparator();
    };
    context.addSeparator();
    addCuts(*this, menu);
    addEdits(menu, Cuts);
    addSeparator();
    addEdits(menu, Removals);
    addSeparator();
    addEdits(menu, Changes);
    QMenu* presets = menu.addMenu(tr("&Presets"));
    addEdits(*presets, Presets);
    context.addMenu(presets);
    addSeparator();
    addEdits(menu, Weights);
    addForSelection(menu, tr("Export the values…"), {}, exportSelectedWeight, isWeight);
    menu.addSeparator();
    addEdits(menu, Model);
}

}  // namespace scalpel
