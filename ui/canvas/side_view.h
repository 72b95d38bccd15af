#pragma once

#include "ui/canvas/graph_view.h"

namespace scalpel {

// Another model, to look at beside the canvas. Whichever of the two is moved, the other follows to the same
// node.
class SideView : public GraphView {
    Q_OBJECT

public:
    SideView(GraphView& partner, QWidget* parent = nullptr);

    void show(PicturePtr picture, const std::map<NodeRef, Mark>& marks);
    void clear() { setPicture(nullptr); }

protected:
    void paintOverlay(QPainter& /*painter*/) override {}
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    void follow(const GraphView& leader, GraphView& follower);

    GraphView& partner_;
    QPointF grabbed_;
    bool isFollowing_ = false;
};

}  // namespace scalpel
