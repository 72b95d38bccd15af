#pragma once

#include <QDialog>
#include <QLabel>
#include <QMessageBox>
#include <QStyledItemDelegate>
#include <QToolButton>

// Small pieces that the panels and dialogs share.

class QFormLayout;
class QSplitter;

namespace scalpel {

// Picks the widget's look from style.qss.
void setRole(QWidget* widget, const char* role);

// Never rich text, whatever the text looks like.
QLabel* plainLabel(const QString& text, const char* role = nullptr);
QLabel* wrappingLabel(const QString& text, const char* role = nullptr);

QToolButton* iconButton(const QString& icon, const QString& name);

// Lays a dialog out as an introduction, a form, and OK and Cancel buttons. Returns the form.
QFormLayout* layOutDialog(QDialog& dialog, const QString& title, const QString& introduction,
                          const QString& acceptText);

// Lays a panel out as a summary with buttons beside it, and a list below, which takes the focus.
void layOutPanel(QWidget& panel, QLabel* summary, const QList<QWidget*>& buttons, QWidget* list);

// Calls `validate` on OK, and keeps the dialog open with its message if it throws.
bool runUntilValid(QDialog& dialog, QFormLayout& form, const std::function<void()>& validate);

// Gives it the sizes that the user last dragged such a splitter to, and stores the next drag.
void rememberSizes(QSplitter& splitter, const QString& name);

// Up and Down in the field move through the list, so that the typing can go on.
void steerWithArrows(QWidget& field, QAbstractItemView& list);

// A question in plain text. `saveText` is another caption for the Save button.
int ask(QWidget* parent, const QString& title, const QString& text, QMessageBox::StandardButtons buttons,
        const QString& saveText = {});

void showError(QWidget* parent, const QString& title, const QString& text);

// A name, and below it a fainter line from kDetailRole. Both lose their middle if they are too long.
class TwoLineDelegate : public QStyledItemDelegate {
public:
    static constexpr int kDetailRole = Qt::UserRole;

    using QStyledItemDelegate::QStyledItemDelegate;
    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

}  // namespace scalpel
