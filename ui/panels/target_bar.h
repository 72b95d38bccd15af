#pragma once

#include <QWidget>

#include "ui/document/model_runner.h"
#include "ui/document/target_runner.h"

class QLabel;
class QPushButton;

namespace scalpel {

class TargetChoice;

// The top of the Problems panel: the target, who has judged, and what can be done about it.
class TargetBar : public QWidget {
    Q_OBJECT

public:
    TargetBar(Document& document, ModelRunner& comparer, TargetRunner& runner, QWidget* parent = nullptr);

    std::string target() const;
    void showVerdict(const Verdict& verdict, const QString& source, bool hasCompiler,
                     bool hasUnsupportedNodes);

    void compile();
    // Cures, asks what only the user can decide, goes on, and in the end compares. The compiler is asked if
    // the verdict that is shown is its own.
    void makeItFit();

signals:
    void targetChosen();
    void selectionRequested();

private:
    void onFitted(const Fitting& fitting);
    void onFailed(const Error& error, bool askedCompiler);

    Document& document_;
    ModelRunner& comparer_;
    TargetRunner& runner_;
    TargetChoice* choice_;
    QLabel* basis_;
    QPushButton* compile_;
    QPushButton* fit_;
    QPushButton* select_;
    QString judgeText_;
    bool showsCompilersVerdict_ = false;

    // Of the fitting that is under way, which a question interrupts.
    ModelPtr start_;
    bool asksCompiler_ = false;
    Report told_;
};

}  // namespace scalpel
