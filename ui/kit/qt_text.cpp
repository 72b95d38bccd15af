#include "ui/kit/qt_text.h"

#include <QRegularExpression>
#include <QResource>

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

QString prose(std::string_view text) {
    constexpr size_t kLongestText = 4000;
    QStringList lines;
    for (const std::string& line : split(trim(text.substr(0, kLongestText)), '\n'))
        lines << displayName(trim(line));
    return lines.join('\n') + (text.size() > kLongestText ? "…" : "");
}

QString reflowed(std::string_view text) {
    static const QRegularExpression kSoftBreak(R"((?<=[^\n`|])\n(?=[A-Za-z(]))");
    static const QRegularExpression kLink(R"(\[([^\]]+)\]\([^)\s]+\))");
    return prose(text).replace(kSoftBreak, " ").replace(kLink, "\\1").remove("**");
}

std::vector<std::string> nonEmptyLines(const QString& text) {
    std::vector<std::string> words;
    for (const QString& line : text.split('\n')) {
        if (!line.trimmed().isEmpty()) words.push_back(line.trimmed().toStdString());
    }
    return words;
}

QByteArray readResource(const QString& path) {
    return QResource(path).uncompressedData();
}

Path toPath(const QString& path) {
    return path.toStdString();
}

QString fromPath(const Path& path) {
    return QString::fromStdString(path.string());
}

}  // namespace scalpel
