#pragma once

#include <QWidget>

#include "ui/document/model_runner.h"

class QLabel;

namespace scalpel {

class GraphView;
class SideView;

// The reference of the last list of differences, drawn beside the model for as long as that is unchanged.
class SidePanel : public QWidget {
    Q_OBJECT

public:
    SidePanel(Document& document, ModelRunner& runner, GraphView& canvas, QWidget* parent = nullptr);

private:
    void draw();
    void dismiss();

    Document& document_;
    QLabel* title_;
    SideView* view_;
    ModelPtr compared_;
    std::optional<Findings::Reference> reference_;
    Job job_;
};

}  // namespace scalpel
