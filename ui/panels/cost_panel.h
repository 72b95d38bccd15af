#pragma once

#include <QWidget>

#include "ui/document/document.h"
#include "ui/panels/cost_table.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QTreeView;

namespace scalpel {

class Canvas;
class Legend;

// The last profile, as a table. While the panel is in front, the graph is a heat map of the sorted column.
class CostPanel : public QWidget {
    Q_OBJECT

public:
    CostPanel(Document& document, Canvas& canvas, QWidget* parent = nullptr);

    // Without files, it runs the model on the sample inputs.
    void profile(const std::vector<Path>& files = {});
    void askForFiles();

signals:
    void opened();
    void closed();

protected:
    void showEvent(QShowEvent* event) override;

private:
    bool isCurrent() const;
    void take(Profile profile);
    void fillTable();
    void refresh();
    void light();
    void reveal(int row);

    Document& document_;
    Canvas& canvas_;
    std::optional<Profile> profile_;
    Measure measure_ = Measure::Time;
    CostTable* table_;
    QLabel* summary_;
    Legend* legend_;
    QComboBox* grouping_;
    QCheckBox* fused_;
    QTreeView* list_;
};

}  // namespace scalpel
