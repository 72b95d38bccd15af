#pragma once

#include <QCoreApplication>
#include <QMenu>

#include "ui/shell/document_view.h"
#include "ui/shell/main_window.h"

class QToolBar;

namespace scalpel {

using Condition = bool (*)(const Document&);
bool always(const Document& document);
bool hasSelection(const Document& document);
bool hasNodes(const Document& document);
bool isWeight(const Document& document);

// kNone unless that alone is selected. A node stands for its result, if it has only one.
NodeRef soleNode(const Document& document);
ValueRef soleTensor(const Document& document);

// What the menus share. An action that is in a menu is thereby in the command palette too.
struct Actions {
    Q_DECLARE_TR_FUNCTIONS(Menus)

public:
    MainWindow& window;
    QToolBar& tools;
    QMenu& context;  // Of the canvas.

    // An action on the current document, which is enabled while that is drawn and `condition` holds.
    QAction* add(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                 const std::function<void(DocumentView&)>& act, Condition condition = always) const;

    // The same, and in the context menu too.
    QAction* addForSelection(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                             const std::function<void(DocumentView&)>& act,
                             Condition condition = hasSelection) const;

    // The entries that the edits declare for this section.
    void addEdits(QMenu& menu, MenuEntry::Section section) const;

    void addTool(QAction* action, const QString& icon, const QString& text) const;

    void addFileMenu(QMenu& menu) const;
    void addEditMenu(QMenu& menu) const;
    void addViewMenu(QMenu& menu) const;
    void addSurgeryMenu(QMenu& menu) const;
    void addTargetMenu(QMenu& menu) const;
    void addRunMenu(QMenu& menu) const;
    void addHelpMenu(QMenu& menu) const;
    void addTransformMenu(QMenu& menu) const;
    void addComposeMenu(QMenu& menu) const;
};

void buildMenus(MainWindow& window);

}  // namespace scalpel
