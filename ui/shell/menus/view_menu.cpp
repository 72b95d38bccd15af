#include <QActionGroup>

#include "ui/canvas/canvas.h"
#include "ui/dialogs/palette.h"
#include "ui/shell/menus/actions.h"

namespace scalpel {
namespace {

bool isInside(const Document& document) {
    return document.viewState().trail().size() > 1;
}

bool hasLayers(const Document& document) {
    return !document.picture()->diagram().layers->all.empty();
}

// The selected one if it is open, or else the nearest open one around the selection.
int layerToClose(const Document& document) {
    const Diagram& diagram = document.picture()->diagram();
    const NodeRef node =
        document.viewState().selection().empty() ? kNone : document.viewState().selection().back().node;
    int layer = document.viewState().selectedLayer() >= 0 || node == kNone
                    ? document.viewState().selectedLayer()
                    : diagram.layers->innermost[node];
    while (layer >= 0 && !diagram.isLayerOpen[layer]) layer = diagram.layers->all[layer].parent;
    return layer;
}

bool hasInside(const Document& document) {
    if (document.viewState().selectedLayer() >= 0) return true;
    const NodeRef node =
        document.viewState().selection().empty() ? kNone : document.viewState().selection().back().node;
    return node != kNone &&
           (!document.index().node(node).bodies.empty() || document.index().node(node).callee != kNone);
}

void addSwitch(MainWindow& window, QMenu& menu, const QString& text, const QKeySequence& key,
               bool& (*field)(ViewPreferences&)) {
    ViewPreferences initial = window.preferences();
    QAction* action = menu.addAction(text, key, [&main = window, field](bool isOn) {
        ViewPreferences preferences = main.preferences();
        field(preferences) = isOn;
        main.setPreferences(preferences);
    });
    action->setCheckable(true);
    action->setChecked(field(initial));
}

void addThemeMenu(MainWindow& window, QMenu& menu) {
    auto* group = new QActionGroup(&menu);
    for (const auto& [choice, text] : {std::pair(ThemeChoice::System, Actions::tr("As the &system")),
                                       {ThemeChoice::Light, Actions::tr("&Light")},
                                       {ThemeChoice::Dark, Actions::tr("&Dark")}}) {
        QAction* action = group->addAction(menu.addAction(text, [&main = window, choice] {
            ViewPreferences preferences = main.preferences();
            preferences.theme = choice;
            main.setPreferences(preferences);
        }));
        action->setCheckable(true);
        action->setChecked(choice == window.preferences().theme);
    }
}

}  // namespace

void Actions::addViewMenu(QMenu& menu) const {
    addSwitch(window, menu, tr("&Attributes"), Qt::CTRL | Qt::Key_D,
              [](ViewPreferences& p) -> bool& { return p.display.attributes; });
    addSwitch(window, menu, tr("&Weights"), Qt::CTRL | Qt::Key_I,
              [](ViewPreferences& p) -> bool& { return p.display.weights; });
    addSwitch(window, menu, tr("&Names"), Qt::CTRL | Qt::Key_U,
              [](ViewPreferences& p) -> bool& { return p.display.names; });
    addSwitch(window, menu, tr("&Q/DQ as nodes"), {},
              [](ViewPreferences& p) -> bool& { return p.display.quantisers; });
    addSwitch(window, menu, tr("&Minimap"), Qt::CTRL | Qt::Key_M,
              [](ViewPreferences& p) -> bool& { return p.showsMinimap; });
    addThemeMenu(window, *menu.addMenu(tr("&Theme")));
    menu.addSeparator();
    add(menu, tr("Zoom &in"), {Qt::SHIFT | Qt::Key_Up, QKeySequence::ZoomIn, Qt::CTRL | Qt::Key_Equal},
        [](DocumentView& view) { view.canvas().zoomBy(1.25); });
    add(menu, tr("Zoom &out"), {Qt::SHIFT | Qt::Key_Down, QKeySequence::ZoomOut},
        [](DocumentView& view) { view.canvas().zoomBy(0.8); });
    add(menu, tr("Actual &size"), {Qt::CTRL | Qt::Key_1},
        [](DocumentView& view) { view.canvas().zoomBy(1 / view.canvas().scale()); });
    add(menu, tr("&Fit"), {Qt::CTRL | Qt::Key_0}, [](DocumentView& view) { view.canvas().fit(); });
    menu.addAction(tr("&Redraw"), [&main = window] {
        if (DocumentView* view = main.currentView()) view->document().viewState().redraw();
    });
    menu.addSeparator();
    menu.addAction(tr("&Command palette…"), Qt::CTRL | Qt::SHIFT | Qt::Key_P,
                   [&main = window] { showPalette(main); });
    add(menu, tr("&Problems"), {Qt::Key_F8}, &DocumentView::showProblems);
    menu.addSeparator();
    add(
        menu, tr("Open all layers"), {},
        [](DocumentView& view) { view.document().viewState().resetLayers(true); }, hasLayers);
    add(
        menu, tr("Reset the layers"), {},
        [](DocumentView& view) { view.document().viewState().resetLayers(false); }, hasLayers);
    context.addSeparator();
    addForSelection(
        menu, tr("Close the &layer"), {Qt::Key_L},
        [](DocumentView& view) {
            view.document().viewState().setLayerOpen(layerToClose(view.document()), false);
        },
        [](const Document& document) { return layerToClose(document) >= 0; });
    addForSelection(
        menu, tr("Focus on the selection, or show all"), {Qt::Key_F},
        [](DocumentView& view) { view.document().viewState().toggleFocus(); },
        [](const Document& document) { return hasSelection(document) || document.viewState().isFocused(); });
    context.addAction(add(
        menu, tr("&Go inside"), {}, [](DocumentView& view) { view.canvas().enterSelected(); }, hasInside));
    context.addAction(add(
        menu, tr("Go &back"), {Qt::Key_Backspace},
        [](DocumentView& view) {
            view.document().viewState().leaveTo(view.document().viewState().trail().size() - 2);
        },
        isInside));
}

}  // namespace scalpel
