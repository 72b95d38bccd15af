#pragma once

#include <QList>
#include <QString>

// The controls that forms are made of. Each has an accessible name.

class QComboBox;
class QLineEdit;
class QSpinBox;
class QWidget;

namespace scalpel {

QLineEdit* lineOf(const QString& name, const QString& text, const QString& placeholder);
QComboBox* choiceOf(const QString& name, const QStringList& items, const std::string& current);

// The name stands before the number.
QSpinBox* countOf(const QString& name, int64_t value, int lowest = 0);

QWidget* sideBySide(const QList<QWidget*>& widgets);

enum class Browse : uint8_t { File, Folder, NewFile };
QWidget* withBrowser(QLineEdit* path, Browse kind);

}  // namespace scalpel
