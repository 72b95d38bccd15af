#include "ui/canvas/side_view.h"

#include <QHelpEvent>
#include <QScopedValueRollback>
#include <QToolTip>

#include "ui/canvas/navigation.h"

namespace scalpel {

SideView::SideView(GraphView& partner, QWidget* parent) : GraphView(parent), partner_(partner) {
    setAccessibleName(tr("The other model"));
    connect(&partner, &GraphView::viewChanged, this, [this] { follow(partner_, *this); });
    connect(this, &GraphView::viewChanged, this, [this] { follow(*this, partner_); });
}

void SideView::show(PicturePtr picture, const std::map<NodeRef, Mark>& marks) {
    setPicture(std::move(picture));
    Emphasis emphasis;
    showMarks(*this->picture(), marks, emphasis);
    setEmphasis(std::move(emphasis));
    follow(partner_, *this);
}

// The node nearest to the middle that both have gets the same place in both.
void SideView::follow(const GraphView& leader, GraphView& follower) {
    if (isFollowing_ || !leader.picture() || !follower.picture()) return;
    const QScopedValueRollback guard(isFollowing_, true);
    const QRectF visible = leader.visibleArea();
    const QPointF middle = QRectF(follower.viewport()->rect()).center();
    for (const int item : itemsNearMiddle(*leader.picture(), visible) | std::views::take(kMostAnchors)) {
        const int other = counterpart(*leader.picture(), item, *follower.picture());
        if (other < 0) continue;
        const QPointF offset = topOf(leader.picture()->itemRect(item)) - visible.center();
        return follower.place(topOf(follower.picture()->itemRect(other)), middle + offset * leader.scale(),
                              leader.scale());
    }
    const layout::Rect& from = leader.picture()->geometry().bounds;
    const layout::Rect& to = follower.picture()->geometry().bounds;
    follower.place(
        {visible.center().x() / from.width * to.width, visible.center().y() / from.height * to.height},
        middle, leader.scale());
}

void SideView::resizeEvent(QResizeEvent* /*event*/) {
    follow(partner_, *this);
}

void SideView::mousePressEvent(QMouseEvent* event) {
    grabbed_ = toPicture(event->position());
}

void SideView::mouseMoveEvent(QMouseEvent* event) {
    place(grabbed_, event->position(), scale());
}

bool SideView::viewportEvent(QEvent* event) {
    const auto* help = dynamic_cast<QHelpEvent*>(event);
    if (!help || !picture()) return GraphView::viewportEvent(event);
    const QPointF point = toPicture(help->pos());
    const Hit hit = picture()->hitTest({point.x(), point.y()}, 0);
    const bool isNode = hit.kind == Hit::Kind::Item && picture()->diagram().items[hit.index].node != kNone;
    QToolTip::showText(help->globalPos(), isNode ? toolTipAt(*picture(), hit) : QString(), this);
    return true;
}

}  // namespace scalpel
