#pragma once

#include <QWidget>

#include "ui/document/document.h"

class QLabel;
class QPushButton;

namespace scalpel {

class Canvas;

// Collects the tensors of a cut, dims what would fall away, and makes the cut. Hidden while there are none.
class CutBar : public QWidget {
    Q_OBJECT

public:
    CutBar(Document& document, Canvas& canvas, QWidget* parent = nullptr);

    // Each adds the selected tensors to the cut, or takes them out if all are in it.
    void toggleOutputs();
    void toggleInputs();
    void cutAroundSelection();
    void cancel();
    void keepPart();
    void saveHalves();

private:
    void toggle(StringList& addresses);
    void refresh();
    std::vector<ValueRef> resolve(StringList& addresses) const;

    Document& document_;
    Canvas& canvas_;
    StringList inputs_;
    StringList outputs_;
    StringList keptOutputs_;  // Those that are chosen, or else the graph's own that follow the inputs.
    QLabel* summary_;
    QPushButton* keep_;
    QPushButton* halves_;
};

}  // namespace scalpel
