#include "ui/kit/widgets.h"

#include <QAbstractItemView>
#include <QCoreApplication>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QKeyEvent>
#include <QMessageBox>
#include <QPainter>
#include <QPushButton>
#include <QSplitter>

#include "ui/kit/preferences.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"

namespace scalpel {

void setRole(QWidget* widget, const char* role) {
    if (widget->property("role") == role) return;
    widget->setProperty("role", role);
    widget->setAttribute(Qt::WA_StyledBackground);
    if (!widget->testAttribute(Qt::WA_WState_Polished)) return;
    widget->style()->unpolish(widget);
    widget->style()->polish(widget);
}

QLabel* plainLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (role) setRole(label, role);
    return label;
}

QLabel* wrappingLabel(const QString& text, const char* role) {
    QLabel* label = plainLabel(text, role);
    label->setWordWrap(true);
    // A long word must not widen the window. A minimum width would do that too, but makes a form's rows tall.
    QSizePolicy policy = label->sizePolicy();
    policy.setHorizontalPolicy(QSizePolicy::Ignored);
    label->setSizePolicy(policy);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QToolButton* iconButton(const QString& icon, const QString& name) {
    auto* button = new QToolButton;
    button->setIcon(themedIcon(icon, &Theme::faintText));
    button->setIconSize({14, 14});
    button->setStyleSheet("padding: 2px");
    button->setToolTip(name);
    button->setAccessibleName(name);
    return button;
}

QFormLayout* layOutDialog(QDialog& dialog, const QString& title, const QString& introduction,
                          const QString& acceptText) {
    dialog.setWindowTitle(title);
    dialog.setMinimumWidth(520);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* accept = buttons->addButton(acceptText, QDialogButtonBox::AcceptRole);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* form = new QFormLayout;
    form->setSpacing(8);
    auto* layout = new QVBoxLayout(&dialog);
    layout->setContentsMargins(18, 16, 18, 16);
    layout->setSpacing(14);
    layout->addWidget(wrappingLabel(introduction));
    layout->addLayout(form);
    layout->addWidget(buttons);
    dialog.addAction({}, Qt::CTRL | Qt::Key_Return, &dialog,
                     &QDialog::accept);  // From a field of several lines.
    accept->setDefault(true);            // Only now that it has a dialog to tell.
    return form;
}

void layOutPanel(QWidget& panel, QLabel* summary, const QList<QWidget*>& buttons, QWidget* list) {
    setRole(&panel, "panel");
    panel.setFocusProxy(list);
    auto* header = new QHBoxLayout;
    header->setContentsMargins(12, 8, 10, 4);
    header->setSpacing(6);
    header->addWidget(summary, 1);
    for (QWidget* button : buttons) header->addWidget(button, 0, Qt::AlignTop);
    auto* layout = new QVBoxLayout(&panel);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(header);
    layout->addWidget(list, 1);
}

bool runUntilValid(QDialog& dialog, QFormLayout& form, const std::function<void()>& validate) {
    QLabel* message = wrappingLabel({}, "error");
    message->setMargin(8);
    form.addRow(message);
    form.setRowVisible(message, false);
    // The buttons were made first, so they would get the focus, and Enter would close the dialog unread.
    form.itemAt(0, QFormLayout::FieldRole)->widget()->setFocus();
    // Qt would leave room for wrapped labels as if they were narrow.
    const auto fit = [&](int width) {
        if (dialog.hasHeightForWidth()) dialog.resize(width, dialog.heightForWidth(width));
    };
    dialog.setMinimumWidth(std::max(dialog.minimumWidth(), dialog.minimumSizeHint().width()));
    fit(dialog.minimumWidth());
    while (dialog.exec() == QDialog::Accepted) {
        const Result<void> valid = attempt(validate);
        if (valid) return true;
        message->setText(toQt(valid.error().message));
        form.setRowVisible(message, true);
        fit(dialog.width());
    }
    return false;
}

void rememberSizes(QSplitter& splitter, const QString& name) {
    splitter.restoreState(storedArrangement(name));
    QObject::connect(&splitter, &QSplitter::splitterMoved, &splitter,
                     [&splitter, name] { storeArrangement(name, splitter.saveState()); });
}

void steerWithArrows(QWidget& field, QAbstractItemView& list) {
    for (const Qt::Key key : {Qt::Key_Up, Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown}) {
        field
            .addAction({}, key, &list,
                       [&list, key] {
                           QKeyEvent press(QEvent::KeyPress, key, {});
                           QCoreApplication::sendEvent(&list, &press);
                       })
            ->setShortcutContext(Qt::WidgetShortcut);
    }
}

int ask(QWidget* parent, const QString& title, const QString& text, QMessageBox::StandardButtons buttons,
        const QString& saveText) {
    QMessageBox box(QMessageBox::Warning, title, {}, buttons, parent);
    box.setTextFormat(Qt::PlainText);
    box.setText(text);
    if (!saveText.isEmpty()) box.button(QMessageBox::Save)->setText(saveText);
    return box.exec();
}

void showError(QWidget* parent, const QString& title, const QString& text) {
    auto* box = new QMessageBox(QMessageBox::Warning, title, {}, QMessageBox::Ok, parent);
    box->setTextFormat(Qt::PlainText);
    box->setText(text);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

void TwoLineDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                            const QModelIndex& index) const {
    const Theme& theme = currentTheme();
    painter->save();
    if (option.state.testAnyFlags(QStyle::State_Selected | QStyle::State_MouseOver)) {
        painter->fillRect(option.rect, option.state.testFlag(QStyle::State_Selected)
                                           ? theme.wash(theme.accent, 0.2F)
                                           : theme.wash(theme.text, 0.06F));
    }
    QRect area = option.rect.adjusted(12, 4, -10, -4);
    const auto icon = index.data(Qt::DecorationRole).value<QIcon>();
    if (!icon.isNull()) {
        icon.paint(painter, QRect(area.right() - 14, area.center().y() - 7, 14, 14));
        area.setRight(area.right() - 20);
    }
    const auto drawLine = [&](int role, Qt::Alignment alignment, int pixelSize, const QColor& colour) {
        QFont font = option.font;
        font.setPixelSize(pixelSize);
        painter->setFont(font);
        painter->setPen(colour);
        painter->drawText(
            area, static_cast<int>(alignment),
            QFontMetrics(font).elidedText(index.data(role).toString(), Qt::ElideMiddle, area.width()));
    };
    drawLine(Qt::DisplayRole, Qt::AlignTop, 13, theme.text);
    drawLine(kDetailRole, Qt::AlignBottom, 11, theme.faintText);
    painter->restore();
}

QSize TwoLineDelegate::sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const {
    return {100, 40};
}

}  // namespace scalpel
