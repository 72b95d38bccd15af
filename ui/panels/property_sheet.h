#pragma once

#include <QWidget>

class QVBoxLayout;

namespace scalpel {

// A column of headings, properties and links. All text is plain, and wraps even where a name has no spaces.
class PropertySheet : public QWidget {
    Q_OBJECT

public:
    explicit PropertySheet(QWidget* parent = nullptr);

    void addTitle(const QString& title, const QString& kind);
    void addHeading(const QString& heading);
    void addProperty(const QString& name, const QString& value);  // Nothing if the value is empty.
    void addLink(const QString& name, const QString& text, const QString& detail,
                 const std::function<void()>& follow);
    void addWideLink(const QString& text, const QString& detail, const std::function<void()>& follow);
    void addParagraph(const QString& text);
    void addWarning(const QString& text);
    void addControl(QWidget* control);

private:
    void addRow(const QString& name, const QList<QWidget*>& values);

    QVBoxLayout* column_;
};

}  // namespace scalpel
