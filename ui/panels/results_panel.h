#pragma once

#include <QWidget>

#include "ui/document/model_runner.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace scalpel {

class Canvas;
class Legend;

// The findings of the last run. They are marked on the graph for as long as the model is the one they are
// about.
class ResultsPanel : public QWidget {
    Q_OBJECT

public:
    ResultsPanel(Document& document, ModelRunner& runner, Canvas& canvas, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void take(const Findings& findings);
    void refresh();
    bool isCurrent() const;
    void fillList();
    void follow(const Findings::Row& row);
    void open(int row);
    void exportAll();

    Document& document_;
    Canvas& canvas_;
    Findings findings_;
    QLabel* summary_;
    Legend* legend_;
    QLineEdit* filter_;
    QPushButton* lead_;
    QPushButton* calibrate_;
    QPushButton* export_;
    QPushButton* clear_;
    QTreeWidget* list_;
};

}  // namespace scalpel
