#pragma once

#include <QScrollArea>

#include "ui/panels/overview_sheet.h"

namespace scalpel {

// Everything about the selected node or tensor, or about the model if nothing is selected.
class Inspector : public QScrollArea {
    Q_OBJECT

public:
    explicit Inspector(Document& document, QWidget* parent = nullptr);

    void showVerdict(const QString& text, bool isBad);  // Of the chosen target.
    bool isCounting() const { return pause_.isActive() || job_.isRunning(); }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void refill();
    void countInBackground();

    Document& document_;
    PropertySheet* sheet_;
    std::optional<OverviewSheet> overview_;
    std::pair<QString, bool> verdict_;
    QTimer pause_;
    Job job_;
};

}  // namespace scalpel
