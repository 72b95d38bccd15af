#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/document/document.h"

class QLabel;
class QPushButton;
class QStackedWidget;
class QTreeWidget;

namespace scalpel {

class TargetChoice;

// All that ONNX or the target would refuse, checked again in the background after each edit.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    explicit ProblemsPanel(Document& document, QWidget* parent = nullptr);

    bool isUpToDate() const { return document_.picture() && checked_ == document_.picture()->snapshot(); }

    // In the graph that is shown. A node that holds or calls an unsupported one counts too.
    void selectUnsupported();

signals:
    void counted(size_t errors, size_t warnings);

private:
    QWidget* makeBar();
    void check();
    void fill();
    void addRow(const Problem& problem);
    void follow(int row);

    Document& document_;
    TargetChoice* target_;
    QLabel* basis_;
    QPushButton* select_;
    QStackedWidget* pages_;
    QLabel* message_;
    QTreeWidget* list_;
    SnapshotPtr checked_;
    Problems problems_;
    QTimer pause_;
    Job job_;
};

}  // namespace scalpel
