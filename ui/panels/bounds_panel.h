#pragma once

#include <QWidget>

#include "ui/document/model_runner.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTreeWidget;
class QTreeWidgetItem;

namespace scalpel {

// A row for each size that needs a bound, and for each that has one.
class BoundsPanel : public QWidget {
    Q_OBJECT

public:
    BoundsPanel(Document& document, ModelRunner& runner, QWidget* parent = nullptr);

    // Puts the cursor in the selected tensor's row, or else in the field for all.
    void startTyping();

private:
    struct Entry {
        ValueRef tensor = kNone;
        std::string address;
        QLineEdit* field = nullptr;
        QComboBox* target = nullptr;  // Null for a size that has its bound.
        std::optional<Number> bound;  // The one that the model has.
        QString boundText;
        QString suggestion;  // What a measurement has put into the field.

        bool holdsTypedText() const;
    };

    void rebuild();
    void addUnbounded(const UnboundedSize& size);
    void addBounded(const Clamp& clamp);
    QTreeWidgetItem* addRow(ValueRef tensor, std::span<const Use> readers, const QIcon& icon);
    void addField(QTreeWidgetItem* row, const QString& number, QWidget* extra);
    std::string wordFor(const Entry& entry) const;
    void bound(const StringList& words);
    void boundAll();
    void showSelection();
    void takeMeasurement(const Measurement& measurement);
    const SizeReading* readingFor(const Entry& entry) const;
    bool binds(const Entry& entry) const;
    bool wantsNewMeasurement() const;
    void showSeen();
    static void suggest(Entry& entry, std::optional<Number> largest);

    Document& document_;
    std::vector<SizeReading> seen_;  // In the last measurement, which may be of an earlier state.
    std::weak_ptr<const Model> measured_;
    QTreeWidget* table_;
    QLabel* nothingToDo_;
    QWidget* footer_;
    QLabel* basis_;
    QLineEdit* common_;
    QCheckBox* allReaders_;
    std::vector<Entry> entries_;
};

}  // namespace scalpel
