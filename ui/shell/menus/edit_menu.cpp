#include <QToolBar>

#include "ui/dialogs/clipboard.h"
#include "ui/dialogs/marking.h"
#include "ui/panels/find_box.h"
#include "ui/panels/matches_panel.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {
namespace {

// From a node to its results in turn, and then to its weights, which the arrow keys do not reach.
void selectNextTensor(Document& document) {
    const ModelIndex& index = document.index();
    const Match match = document.viewState().selection().back();
    NodeRef node = match.node;
    if (node == kNone) {
        const Value& value = index.value(match.value);
        node = index.storedValue(match.value) && !value.uses.empty() ? value.uses.front().reader
                                                                     : value.producer;
    }
    if (node == kNone) return;
    std::vector<ValueRef> tensors(std::from_range, index.node(node).outputs);
    std::erase(tensors, kNone);
    std::ranges::copy_if(index.node(node).inputs, std::back_inserter(tensors),
                         [&](ValueRef input) { return index.storedValue(input) != nullptr; });
    const auto next = match.node != kNone ? 0 : std::ranges::find(tensors, match.value) - tensors.begin() + 1;
    document.viewState().select(
        {next < std::ssize(tensors) ? Match{.value = tensors[next]} : Match{.node = node}});
}

}  // namespace

void Actions::addEditMenu(QMenu& menu) const {
    QAction* undo = window.histories().createUndoAction(&menu, tr("&Undo"));
    QAction* redo = window.histories().createRedoAction(&menu, tr("&Redo"));
    undo->setShortcut(QKeySequence::Undo);
    redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    menu.addActions({undo, redo});
    addTool(undo, "undo", tr("Undo"));
    addTool(redo, "redo", tr("Redo"));
    tools.addSeparator();
    add(menu, tr("&History"), {Qt::CTRL | Qt::Key_H}, &DocumentView::showHistory);
    const auto hasSteps = [](const Document& document) { return document.history().canUndo(); };
    add(
        menu, tr("Copy the history as a command"), {},
        [](DocumentView& view) { copyHistory(view.document(), Script::CommandLine); }, hasSteps);
    add(
        menu, tr("Copy the history as Python"), {},
        [](DocumentView& view) { copyHistory(view.document(), Script::Python); }, hasSteps);
    menu.addSeparator();

    QAction* mark = add(
        menu, tr("Mark as &output"), {Qt::Key_O},
        [](DocumentView& view) {
            toggleOutputs(view.document(), view.document().viewState().selectedTensors(), view.window());
        },
        hasSelection);
    addTool(mark, "output", tr("Mark output"));
    const auto relabel = [&main = window, mark] {
        const Document* document = mark->isEnabled() ? &main.currentView()->document() : nullptr;
        const bool unmarks =
            document && areModelOutputs(document->index(), document->viewState().selectedTensors());
        mark->setText(unmarks ? tr("Unmark &output") : tr("Mark as &output"));
        mark->setIconText(unmarks ? tr("Unmark output") : tr("Mark output"));
    };
    // The button keeps the width of its longer text, so that the tools after it stay where they are.
    const auto fixWidth = [mark, &bar = tools] {
        QWidget* button = bar.widgetForAction(mark);
        const QString text = mark->iconText();
        mark->setIconText(tr("Unmark output"));
        button->setMinimumWidth(button->sizeHint().width());
        mark->setIconText(text);
    };
    QObject::connect(&window, &MainWindow::currentChanged, mark, relabel);
    QObject::connect(&tools, &QToolBar::toolButtonStyleChanged, mark, fixWidth, Qt::QueuedConnection);
    QMetaObject::invokeMethod(mark, fixWidth, Qt::QueuedConnection);
    addEdits(menu, MenuEntry::Section::Outputs);
    menu.addSeparator();
    QAction* copy = add(
        menu, tr("&Copy"), {QKeySequence::Copy}, [](DocumentView& view) { copySelection(view.document()); },
        hasSelection);
    add(menu, tr("&Paste nodes"), {QKeySequence::Paste},
        [](DocumentView& view) { pasteNodes(view.document()); });
    add(
        menu, tr("Select the node's next &tensor"), {Qt::Key_T},
        [](DocumentView& view) { selectNextTensor(view.document()); }, hasSelection);
    add(menu, tr("&Find"), {QKeySequence::Find}, [&box = window.findBox()](DocumentView&) {
        box.setFocus();
        box.selectAll();
    });
    QAction* like = add(
        menu, tr("Find all &like this"), {Qt::CTRL | Qt::Key_L},
        [](DocumentView& view) { view.matches().findLikeSelection(); }, hasNodes);
    context.addActions({mark, copy, like});
}

}  // namespace scalpel
