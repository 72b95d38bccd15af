#pragma once

#include <QWidget>

class QVBoxLayout;

namespace scalpel {

// A column of headings, properties and links. All text is plain, and wraps even where a name has no spaces.
class PropertySheet : public QWidget {
    Q_OBJECT

public:
    explicit PropertySheet(QWidget* parent = nullptr);
    ~PropertySheet() override;

    // Shows what `addRows` adds. A row keeps the widgets that stood in its place, if they are of its kind.
    void fill(const std::function<void()>& addRows);

    void addTitle(const QString& title, const QString& kind);
    void addHeading(const QString& heading);
    void addProperty(const QString& name, const QString& value);  // Nothing if the value is empty.
    void addLink(const QString& name, const QString& text, const QString& detail,
                 const std::function<void()>& follow);
    void addWideLink(const QString& text, const QString& detail, const std::function<void()>& follow);
    void addParagraph(const QString& text);
    void addWarning(const QString& text);
    void addButton(const QString& text, const std::function<void()>& act);
    // A click does not change the tick, which follows the model.
    void addCheckBox(const QString& text, bool isChecked, bool isEnabled, const std::function<void()>& act);

private:
    enum class Kind : uint8_t;
    struct Line;

    Line& addLine(Kind kind, const QStringList& texts, const std::function<void()>& act = {});
    void makeWidgets(Line& line);
    void removeUnfilled();

    QVBoxLayout* column_;
    std::vector<std::unique_ptr<Line>> lines_;
    size_t filled_ = 0;
};

}  // namespace scalpel
