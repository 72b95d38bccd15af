#include "ui/menus.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>

#include "core/display/labels.h"
#include "core/model/address.h"
#include "ui/canvas/canvas.h"
#include "ui/dialogs/outputs_dialog.h"
#include "ui/document_view.h"
#include "ui/file_actions.h"
#include "ui/main_window.h"
#include "ui/marking.h"
#include "ui/panels/find_box.h"
#include "ui/qt_text.h"

namespace scalpel {
namespace {

using Condition = bool (*)(const Document&);

bool always(const Document& /*document*/) {
    return true;
}
bool hasTensors(const Document& document) {
    return !document.selection().empty();
}
bool isInside(const Document& document) {
    return document.trail().size() > 1;
}

bool hasInside(const Document& document) {
    const NodeRef node = document.selection().empty() ? kNone : document.selection().back().node;
    return node != kNone &&
           (!document.index().node(node).bodies.empty() || document.index().node(node).callee != kNone);
}

void copyNames(const Document& document) {
    QStringList names;
    for (const Match& match : document.selection()) {
        const Node* node = match.node == kNone ? nullptr : document.index().node(match.node).node;
        names << toQt(!node ? document.index().value(match.value).name : nodeLabel(*node));
    }
    QApplication::clipboard()->setText(names.join('\n'));
}

void foldSelection(Document& document) {
    Words addresses;
    for (const ValueRef tensor : document.selectedTensors())
        addresses.push_back(addressOf(document.index(), tensor));
    document.apply({"fold", {{"only", addresses}}});
}

class MenuBuilder {
    Q_DECLARE_TR_FUNCTIONS(Menus)

public:
    explicit MenuBuilder(MainWindow& window)
        : window_(window), tools_(window.addToolBar(tr("Tools"))), context_(new QMenu(&window)) {}

    void build() {
        tools_->setMovable(false);
        tools_->setIconSize({18, 18});
        tools_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        addFileMenu(*window_.menuBar()->addMenu(tr("&File")));
        addEditMenu(*window_.menuBar()->addMenu(tr("&Edit")));
        addViewMenu(*window_.menuBar()->addMenu(tr("&View")));
        addTransformMenu(*window_.menuBar()->addMenu(tr("&Transform")));
        window_.menuBar()->addMenu(tr("&Help"))->addAction(tr("&About Scalpel"), [&window = window_] {
            QMessageBox::about(
                &window, tr("About Scalpel"),
                tr("Scalpel %1\nSurgery on ONNX graphs.").arg(QApplication::applicationVersion()));
        });

        auto* space = new QWidget;
        space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
        tools_->addWidget(space);
        tools_->addWidget(&window_.findBox());
        QObject::connect(&window_, &MainWindow::canvasMenuRequested, context_,
                         [menu = context_](const QPoint& at) { menu->popup(at); });
    }

private:
    // An action on the current document, which is enabled while that is drawn and `condition` holds.
    QAction* add(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                 const std::function<void(DocumentView&)>& act, Condition condition = always) {
        QAction* action = menu.addAction(text, [&window = window_, act] { act(*window.currentView()); });
        action->setShortcuts(keys);
        QObject::connect(
            &window_, &MainWindow::currentChanged, action, [&window = window_, action, condition] {
                DocumentView* view = window.currentView();
                action->setEnabled(view && view->document().picture() && condition(view->document()));
            });
        return action;
    }

    void addTool(QAction* action, const QString& icon, const QString& text) {
        action->setIcon(themedIcon(icon));
        action->setIconText(text);
        action->setIconVisibleInMenu(false);
        action->setToolTip(
            QString("%1 (%2)").arg(text, action->shortcut().toString(QKeySequence::NativeText)));
        tools_->addAction(action);
    }

    void addFileMenu(QMenu& menu) {
        addTool(menu.addAction(tr("&Open…"), QKeySequence::Open, &window_, &MainWindow::browse), "open",
                tr("Open"));
        QMenu* recent = menu.addMenu(tr("Open &recent"));
        QObject::connect(recent, &QMenu::aboutToShow, recent, [&window = window_, recent] {
            recent->clear();
            for (const QString& file : recentFiles())
                recent->addAction(withoutMnemonics(file), [&window, file] { window.open(toPath(file)); });
            recent->addSeparator();
            recent->addAction(tr("Clear the list"), clearRecentFiles)->setEnabled(!recentFiles().empty());
        });
        add(menu, tr("Re&load"), {Qt::Key_F5}, [](DocumentView& view) {
            reloadDocument(view.document(), view.document().externalData(), view.window());
        });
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
        menu.addAction(tr("&Close"), Qt::CTRL | Qt::Key_W, &window_, &MainWindow::closeCurrentTab);
        menu.addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, &window_, &QWidget::close);
        tools_->addSeparator();
    }

    void addEditMenu(QMenu& menu) {
        QAction* undo = window_.histories().createUndoAction(&menu, tr("&Undo"));
        QAction* redo = window_.histories().createRedoAction(&menu, tr("&Redo"));
        undo->setShortcut(QKeySequence::Undo);
        redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
        menu.addActions({undo, redo});
        addTool(undo, "undo", tr("Undo"));
        addTool(redo, "redo", tr("Redo"));
        tools_->addSeparator();
        add(menu, tr("&History"), {Qt::CTRL | Qt::Key_H}, &DocumentView::showHistory);
        menu.addSeparator();

        QAction* mark = add(
            menu, tr("Mark as &output"), {Qt::Key_O},
            [](DocumentView& view) {
                toggleOutputs(view.document(), view.document().selectedTensors(), view.window());
            },
            hasTensors);
        QObject::connect(&window_, &MainWindow::currentChanged, mark, [&window = window_, mark] {
            const Document* document = mark->isEnabled() ? &window.currentView()->document() : nullptr;
            const bool unmarks = document && areModelOutputs(document->index(), document->selectedTensors());
            mark->setText(unmarks ? tr("Unmark &output") : tr("Mark as &output"));
            mark->setIconText(unmarks ? tr("Unmark output") : tr("Mark output"));
        });
        addTool(mark, "output", tr("Mark output"));
        add(menu, tr("Mark &all"), {},
            [](DocumentView& view) { view.document().apply({"outputs", {{"replace", {"mark", "all"}}}}); });
        add(menu, tr("&Set outputs…"), {},
            [](DocumentView& view) { editOutputList(view.document(), view.window()); });
        menu.addSeparator();
        QAction* copy = add(
            menu, tr("&Copy names"), {QKeySequence::Copy},
            [](DocumentView& view) { copyNames(view.document()); }, hasTensors);
        add(menu, tr("&Find"), {QKeySequence::Find}, [&box = window_.findBox()](DocumentView&) {
            box.setFocus();
            box.selectAll();
        });
        context_->addActions({mark, copy});
    }

    void addSwitch(QMenu& menu, const QString& text, const QKeySequence& key,
                   bool& (*field)(ViewPreferences&)) {
        ViewPreferences initial = window_.preferences();
        QAction* action = menu.addAction(text, key, [&window = window_, field](bool isOn) {
            ViewPreferences preferences = window.preferences();
            field(preferences) = isOn;
            window.setPreferences(preferences);
        });
        action->setCheckable(true);
        action->setChecked(field(initial));
    }

    void addThemeMenu(QMenu& menu) {
        auto* group = new QActionGroup(&menu);
        for (const auto& [choice, text] : {std::pair(ThemeChoice::System, tr("As the &system")),
                                           {ThemeChoice::Light, tr("&Light")},
                                           {ThemeChoice::Dark, tr("&Dark")}}) {
            QAction* action = group->addAction(menu.addAction(text, [&window = window_, choice] {
                ViewPreferences preferences = window.preferences();
                preferences.theme = choice;
                window.setPreferences(preferences);
            }));
            action->setCheckable(true);
            action->setChecked(choice == window_.preferences().theme);
        }
    }

    void addViewMenu(QMenu& menu) {
        addSwitch(menu, tr("&Attributes"), Qt::CTRL | Qt::Key_D,
                  [](ViewPreferences& p) -> bool& { return p.display.attributes; });
        addSwitch(menu, tr("&Weights"), Qt::CTRL | Qt::Key_I,
                  [](ViewPreferences& p) -> bool& { return p.display.weights; });
        addSwitch(menu, tr("&Names"), Qt::CTRL | Qt::Key_U,
                  [](ViewPreferences& p) -> bool& { return p.display.names; });
        addSwitch(menu, tr("&Minimap"), Qt::CTRL | Qt::Key_M,
                  [](ViewPreferences& p) -> bool& { return p.showsMinimap; });
        addThemeMenu(*menu.addMenu(tr("&Theme")));
        menu.addSeparator();
        add(menu, tr("Zoom &in"), {Qt::SHIFT | Qt::Key_Up, QKeySequence::ZoomIn, Qt::CTRL | Qt::Key_Equal},
            [](DocumentView& view) { view.canvas().zoomBy(1.25); });
        add(menu, tr("Zoom &out"), {Qt::SHIFT | Qt::Key_Down, QKeySequence::ZoomOut},
            [](DocumentView& view) { view.canvas().zoomBy(0.8); });
        add(menu, tr("Actual &size"), {Qt::CTRL | Qt::Key_1},
            [](DocumentView& view) { view.canvas().zoomBy(1 / view.canvas().scale()); });
        add(menu, tr("&Fit"), {Qt::CTRL | Qt::Key_0}, [](DocumentView& view) { view.canvas().fit(); });
        menu.addAction(tr("&Redraw"), [&window = window_] {
            if (DocumentView* view = window.currentView()) view->document().redraw();
        });
        menu.addSeparator();
        context_->addSeparator();
        context_->addAction(add(
            menu, tr("&Go inside"), {}, [](DocumentView& view) { view.canvas().enterSelected(); },
            hasInside));
        context_->addAction(add(
            menu, tr("Go &back"), {Qt::Key_Backspace},
            [](DocumentView& view) { view.document().leaveTo(view.document().trail().size() - 2); },
            isInside));
    }

    void addTransformMenu(QMenu& menu) {
        menu.setToolTipsVisible(true);
        addTool(add(menu, tr("&Bound sizes…"), {Qt::CTRL | Qt::Key_B}, &DocumentView::showBounds), "bound",
                tr("Bound sizes"));
        menu.addSeparator();
        for (const EditKind& kind : editKinds()) {
            if (kind.flag.empty()) continue;
            add(menu, toQt(kind.title), {}, [id = std::string(kind.id)](DocumentView& view) {
                view.document().apply({id});
            })->setToolTip(toQt(kind.help));
        }
        menu.addSeparator();
        context_->addAction(add(
            menu, tr("Fold the &selection"), {}, [](DocumentView& view) { foldSelection(view.document()); },
            hasTensors));
    }

    MainWindow& window_;
    QToolBar* tools_;
    QMenu* context_;
};

}  // namespace

void buildMenus(MainWindow& window) {
    MenuBuilder(window).build();
}

}  // namespace scalpel
