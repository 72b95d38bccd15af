#pragma once

#include <QString>

#include "core/os/file.h"

namespace scalpel {

// For text that is printable already, such as core's messages.
QString toQt(std::string_view text);

// For a name straight from a model.
QString displayName(std::string_view name);

// Qt guesses whether a tooltip is rich text. This one is shown as it is written, and wraps.
QString plainToolTip(const QString& text);

// For buttons, menus and tabs, where an ampersand would mark a shortcut.
QString withoutMnemonics(QString text);

// Keeps the lines of a long text, which printable() alone would escape.
QString prose(std::string_view text);

// ONNX wraps its documentation by hand, at a width that is not the panel's.
QString reflowed(std::string_view text);

std::vector<std::string> nonEmptyLines(const QString& text);

// A file that is compiled into the program, such as ":/style.qss".
QByteArray readResource(const QString& path);

Path toPath(const QString& path);
QString fromPath(const Path& path);

}  // namespace scalpel
