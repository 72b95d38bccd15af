#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/panels/target_bar.h"

class QLabel;
class QStackedWidget;
class QTreeWidget;

namespace scalpel {

class Canvas;

// All that ONNX or the target would refuse, checked again in the background after each edit. The
// compiler's verdict takes the place of that, until the model or the target changes.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    ProblemsPanel(Document& document, ModelRunner& comparer, TargetRunner& runner, Canvas& canvas,
                  QWidget* parent = nullptr);

    TargetBar& bar() const { return *bar_; }

    bool isUpToDate() const { return document_.picture() && checked_ == document_.picture()->snapshot(); }

    // In the graph that is shown. A node that holds or calls an unsupported one counts too.
    void selectUnsupported();

signals:
    void counted(size_t errors, size_t warnings);
    void judged(const QString& verdict, bool isBad);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void check();
    void showCompiled(const std::string& target, const ModelPtr& model, const Verdict& verdict);
    void fill(const SnapshotPtr& snapshot, Verdict verdict);
    void addRow(const Problem& problem);
    void follow(int row);
    void tint();

    Document& document_;
    Canvas& canvas_;
    TargetBar* bar_;
    QStackedWidget* pages_;
    QLabel* message_;
    QTreeWidget* list_;
    SnapshotPtr checked_;
    Verdict verdict_;
    QString source_;  // Of the target's table.
    bool hasCompiler_ = false;
    ModelPtr compiledModel_;
    Verdict compiled_;
    QTimer pause_;
    Job job_;
};

}  // namespace scalpel
