#include "ui/shell/menus/actions.h"

#include <QMenuBar>
#include <QToolBar>

#include "ui/panels/find_box.h"

namespace scalpel {
namespace {

// A context menu lists only what applies.
void popUp(const QMenu& all, QWidget* parent, const QPoint& at) {
    auto* menu = new QMenu(parent);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (QAction* action : all.actions()) {
        if (action->isEnabled()) menu->addAction(action);
    }
    menu->popup(at);
}

}  // namespace

bool always(const Document& /*document*/) {
    return true;
}

bool hasSelection(const Document& document) {
    return !document.viewState().selection().empty();
}

bool hasNodes(const Document& document) {
    return !document.viewState().selectedNodes().empty();
}

bool isWeight(const Document& document) {
    return document.index().storedValue(soleTensor(document)) != nullptr;
}

NodeRef soleNode(const Document& document) {
    return document.viewState().selection().size() == 1 ? document.viewState().selection().front().node
                                                        : kNone;
}

ValueRef soleTensor(const Document& document) {
    if (document.viewState().selection().size() != 1) return kNone;
    const std::vector<ValueRef> tensors = document.viewState().selectedTensors();
    return tensors.size() == 1 ? tensors.front() : kNone;
}

QAction* Actions::add(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                      const std::function<void(DocumentView&)>& act, Condition condition) const {
    QAction* action = menu.addAction(text, [&main = window, act] { act(*main.currentView()); });
    action->setShortcuts(keys);
    QObject::connect(&window, &MainWindow::currentChanged, action, [&main = window, action, condition] {
        DocumentView* view = main.currentView();
        action->setEnabled(view && view->document().picture() && condition(view->document()));
    });
    return action;
}

QAction* Actions::addForSelection(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                                  const std::function<void(DocumentView&)>& act, Condition condition) const {
    QAction* action = add(menu, text, keys, act, condition);
    context.addAction(action);
    return action;
}

void Actions::addTool(QAction* action, const QString& icon, const QString& text) const {
    action->setIcon(themedIcon(icon));
    action->setIconText(text);
    action->setIconVisibleInMenu(false);
    const QString keys = action->shortcut().toString(QKeySequence::NativeText);
    if (!keys.isEmpty()) action->setToolTip(QString("%1 (%2)").arg(text, keys));
    tools.addAction(action);
}

void Actions::addTransformMenu(QMenu& menu) const {
    context.addSeparator();
    addEdits(menu, MenuEntry::Section::Quick);
    menu.addSeparator();
    addEdits(menu, MenuEntry::Section::Passes);
}

void Actions::addComposeMenu(QMenu& menu) const {
    using enum MenuEntry::Section;
    for (const MenuEntry::Section section : {Merging, Before, After}) {
        addEdits(menu, section);
        menu.addSeparator();
    }
}

void buildMenus(MainWindow& window) {
    const Actions actions{window, *window.addToolBar(Actions::tr("Tools")), *new QMenu(&window)};
    actions.tools.setMovable(false);
    actions.tools.setIconSize({18, 18});
    QMenuBar& bar = *window.menuBar();
    actions.addFileMenu(*bar.addMenu(Actions::tr("&File")));
    actions.addEditMenu(*bar.addMenu(Actions::tr("&Edit")));
    actions.addViewMenu(*bar.addMenu(Actions::tr("&View")));
    actions.addSurgeryMenu(*bar.addMenu(Actions::tr("&Surgery")));
    actions.addTransformMenu(*bar.addMenu(Actions::tr("&Transform")));
    actions.addComposeMenu(*bar.addMenu(Actions::tr("&Compose")));
    actions.addTargetMenu(*bar.addMenu(Actions::tr("Tar&get")));
    actions.tools.addSeparator();
    actions.addRunMenu(*bar.addMenu(Actions::tr("&Run")));
    actions.addHelpMenu(*bar.addMenu(Actions::tr("&Help")));

    auto* space = new QWidget;
    space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    actions.tools.addWidget(space);
    window.findBox().setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    actions.tools.addWidget(&window.findBox());
    QObject::connect(&window, &MainWindow::canvasMenuRequested, &actions.context,
                     [&window, &all = actions.context](const QPoint& at) { popUp(all, &window, at); });
}

}  // namespace scalpel
