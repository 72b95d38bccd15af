#pragma once

#include <QStackedWidget>
#include <QTimer>

#include "ui/document.h"

class QLabel;
class QTreeWidget;

namespace scalpel {

// All that ONNX or ONNX Runtime would refuse, checked again in the background after each edit.
class ProblemsPanel : public QStackedWidget {
    Q_OBJECT

public:
    explicit ProblemsPanel(Document& document, QWidget* parent = nullptr);

    bool isUpToDate() const { return document_.picture() && checked_ == document_.picture()->snapshot(); }

signals:
    void counted(size_t errors, size_t warnings);

private:
    void check();
    void fill();
    void addRow(const Problem& problem);
    void follow(int row);

    Document& document_;
    QLabel* message_;
    QTreeWidget* list_;
    SnapshotPtr checked_;
    Problems problems_;
    QTimer pause_;
    Job job_;
};

}  // namespace scalpel
