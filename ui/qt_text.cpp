#include "ui/qt_text.h"

#include "core/base/text.h"

namespace scalpel {

QString toQt(std::string_view text) {
    return QString::fromUtf8(QByteArrayView(text));
}

QString displayName(std::string_view name) {
    return toQt(printable(name));
}

QString plainToolTip(const QString& text) {
    constexpr qsizetype kLongestUnwrapped = 90;
    const QString wrapping = text.size() > kLongestUnwrapped && !text.contains('\n') ? "pre-wrap" : "pre";
    return text.isEmpty() ? text
                          : QString("<p style='white-space:%1'>%2</p>").arg(wrapping, text.toHtmlEscaped());
}

QString withoutMnemonics(QString text) {
    return text.replace("&", "&&");
}

Path toPath(const QString& path) {
    return path.toStdString();
}

QString fromPath(const Path& path) {
    return QString::fromStdString(path.string());
}

}  // namespace scalpel
