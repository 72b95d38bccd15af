#pragma once

#include <QWidget>

#include "ui/canvas/graph_view.h"

namespace scalpel {

// The surroundings of what a view shows, in its corner. A whole tall graph would be a thin line here, so the
// map keeps a readable scale and scrolls along.
class Minimap : public QWidget {
    Q_OBJECT

public:
    explicit Minimap(GraphView& view);

    void setWanted(bool isWanted);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void follow();

    GraphView& view_;
    QRectF area_;  // Of the picture.
    bool isWanted_ = true;
    bool isDragging_ = false;
};

}  // namespace scalpel
