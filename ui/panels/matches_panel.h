#pragma once

#include <QWidget>

#include "core/edit/rules/matches.h"
#include "ui/document/model_runner.h"

class QLabel;
class QListWidget;
class QPushButton;

namespace scalpel {

class Canvas;

// All that is like some nodes: listed, lit on the graph, and found again after each edit.
class MatchesPanel : public QWidget {
    Q_OBJECT

public:
    MatchesPanel(Document& document, ModelRunner& runner, Canvas& canvas, QWidget* parent = nullptr);

    void findLikeSelection();

signals:
    void opened();
    void closed();

private:
    void search();
    void showMatches();
    void light();
    void reveal(int row);
    void replaceAll();
    void stop();
    bool isCurrent() const;

    Document& document_;
    ModelRunner& runner_;
    Canvas& canvas_;
    std::optional<Function> pattern_;
    SnapshotPtr searched_;
    std::vector<RuleMatch> matches_;
    QLabel* summary_;
    QPushButton* replace_;
    QListWidget* list_;
};

}  // namespace scalpel
