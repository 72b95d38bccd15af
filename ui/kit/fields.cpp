#include "ui/kit/fields.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

#include "ui/kit/qt_text.h"

namespace scalpel {

QLineEdit* lineOf(const QString& name, const QString& text, const QString& placeholder) {
    auto* line = new QLineEdit(text);
    line->setAccessibleName(name);
    line->setPlaceholderText(placeholder);
    return line;
}

QComboBox* choiceOf(const QString& name, const QStringList& items, const std::string& current) {
    auto* choice = new QComboBox;
    choice->setAccessibleName(name);
    choice->addItems(items);
    choice->setCurrentText(toQt(current));
    return choice;
}

QSpinBox* countOf(const QString& name, int64_t value, int lowest) {
    auto* count = new QSpinBox;
    count->setAccessibleName(name);
    count->setPrefix(name + ' ');
    count->setRange(lowest, INT32_MAX);
    count->setValue(static_cast<int>(value));
    return count;
}

QWidget* sideBySide(const QList<QWidget*>& widgets) {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    for (QWidget* widget : widgets) layout->addWidget(widget);
    row->setFocusProxy(widgets.front());
    row->setFocusPolicy(Qt::ClickFocus);  // A label's shortcut passes over a field that takes no focus.
    return row;
}

QWidget* withBrowser(QLineEdit* path, Browse kind) {
    auto* button = new QPushButton(QPushButton::tr("Browse…"));
    button->setAccessibleName(QPushButton::tr("Browse for %1").arg(path->accessibleName()));
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, path, [path, kind] {
        QFileDialog dialog(path, path->accessibleName(), path->text());
        // The Python of a virtual environment is a link, and works only under that name.
        dialog.setOptions(QFileDialog::DontResolveSymlinks | QFileDialog::DontConfirmOverwrite);
        if (kind == Browse::Folder) dialog.setFileMode(QFileDialog::Directory);
        if (kind == Browse::File) dialog.setFileMode(QFileDialog::ExistingFile);
        if (kind == Browse::NewFile) dialog.setAcceptMode(QFileDialog::AcceptSave);
        if (dialog.exec() != QDialog::Accepted) return;
        path->setText(dialog.selectedFiles().front());
        path->setModified(true);
    });
    return sideBySide({path, button});
}

}  // namespace scalpel
