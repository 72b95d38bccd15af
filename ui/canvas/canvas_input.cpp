#include <utility>

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include "ui/canvas/canvas.h"
#include "ui/canvas/rewiring.h"
#include "ui/dialogs/marking.h"
#include "ui/dialogs/weight_dialog.h"

// The part of Canvas that answers the mouse and the keys.

namespace scalpel {
namespace {

constexpr double kReach = 6;  // How near to an edge the pointer must be, in pixels.
constexpr double kPinRadius = 9;
constexpr double kPinOffset = 18;  // Far enough that a click on the edge still selects it.
constexpr double kSmallestScaleWithPin = 0.3;

}  // namespace

Hit Canvas::hitAt(const QPointF& onScreen) const {
    const QPointF point = toPicture(onScreen);
    return picture() ? picture()->hitTest({point.x(), point.y()}, kReach / std::max(scale(), 0.1)) : Hit();
}

std::optional<QPointF> Canvas::pinPosition() const {
    return pin_.transform([](const Pin& pin) { return pin.position; });
}

bool Canvas::isOnPin(const QPointF& onScreen) const {
    return pin_ && QLineF(onScreen, pin_->position).length() <= kPinRadius + 2;
}

void Canvas::setPin(std::optional<Pin> pin) {
    if (pin_ || pin) viewport()->update();
    pin_ = pin;
    setHoveredWire(pin ? pin->wire : -1);
}

void Canvas::hover(const QPointF& onScreen) {
    // The pin stays put while the pointer travels to it.
    const bool isNearPin = pin_ && QLineF(onScreen, pin_->position).length() <= kPinOffset + kReach + 2;
    const Hit hit = hitAt(onScreen);
    if (!isNearPin && hit.kind == Hit::Kind::Wire && scale() >= kSmallestScaleWithPin) {
        const QPointF onWire = toScreen(toQt(hit.onWire));
        const bool runsSideways = hitAt(onWire + QPointF(kPinOffset, 0)).index == hit.index &&
                                  hitAt(onWire + QPointF(kPinOffset, 0)).kind == hit.kind;
        setPin(Pin{hit.index, onWire + (runsSideways ? QPointF(0, -kPinOffset) : QPointF(kPinOffset, 0))});
    } else if (!isNearPin && !(pin_ && hit.kind == Hit::Kind::Wire && hit.index == pin_->wire)) {
        setPin(std::nullopt);
    }
    viewport()->setCursor(isOnPin(onScreen) || hit.kind == Hit::Kind::Tag ? Qt::PointingHandCursor
                                                                          : Qt::ArrowCursor);
}

void Canvas::paintOverlay(QPainter& painter) {
    const Theme& theme = currentTheme();
    painter.setRenderHint(QPainter::Antialiasing);
    if (drag_ && drag_->selectsBox && drag_->end) {
        QColor fill = theme.accent;
        fill.setAlpha(30);
        painter.setPen(theme.accent);
        painter.setBrush(fill);
        painter.drawRect(QRectF(drag_->start, *drag_->end).normalized());
    }
    if (drag_ && drag_->wire >= 0 && drag_->end)
        return paintDraggedWire(painter, toScreen(drag_->grabbed), *drag_->end);
    if (!pin_) return;
    const QPointF centre = pin_->position;
    const bool isMarked = isModelOutput(picture()->index(), picture()->diagram().wires[pin_->wire].value);
    painter.setPen(QPen(theme.canvas, 2));
    painter.setBrush(picture()->diagram().scope == kMainScope ? theme.accent : theme.faintText);
    painter.drawEllipse(centre, kPinRadius + 1, kPinRadius + 1);
    painter.setPen(QPen(theme.onAccent, 1.8, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(centre - QPointF(4, 0), centre + QPointF(4, 0));
    if (!isMarked) painter.drawLine(centre - QPointF(0, 4), centre + QPointF(0, 4));
}

void Canvas::paintDraggedWire(QPainter& painter, const QPointF& from, const QPointF& to) {
    painter.setPen(QPen(currentTheme().accent, 2, Qt::DashLine, Qt::RoundCap));
    painter.drawLine(from, to);
    const int target = dropTarget(*picture(), hitAt(to));
    if (target < 0) return;
    const QRectF box = toQt(picture()->itemRect(target).grown(4));
    painter.setPen(QPen(currentTheme().accent, 2));
    painter.drawRoundedRect(QRectF(toScreen(box.topLeft()), toScreen(box.bottomRight())), 8, 8);
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (!picture() || (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton)) return;
    drag_ =
        Drag{event->position(), toPicture(event->position()), event->modifiers().testFlag(Qt::ShiftModifier)};
    // Far out, edges are everywhere, and a drag is meant to pan.
    const Hit hit = hitAt(event->position());
    if (hit.kind == Hit::Kind::Wire && event->button() == Qt::LeftButton && !drag_->selectsBox &&
        scale() >= kSmallestScaleWithPin)
        drag_->wire = hit.index;
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (!drag_) return hover(event->position());
    if (!drag_->end &&
        QLineF(drag_->start, event->position()).length() < QApplication::startDragDistance() / 2.0)
        return;
    drag_->end = event->position();
    if (drag_->selectsBox || drag_->wire >= 0) return viewport()->update();
    viewport()->setCursor(Qt::ClosedHandCursor);
    place(drag_->grabbed, event->position(), scale());
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
    if (!drag) return;
    if (!drag->end && event->button() == Qt::LeftButton) click(*event);
    if (drag->end && drag->wire >= 0) {
        dropTensor(document_, picture()->diagram().wires[drag->wire].value, hitAt(*drag->end),
                   event->globalPosition().toPoint(), this);
        viewport()->update();
    }
    if (drag->end && drag->selectsBox)
        selectBox(QRectF(drag->start, *drag->end).normalized(),
                  event->modifiers().testFlag(Qt::ControlModifier));
    hover(event->position());
}

void Canvas::click(const QMouseEvent& event) {
    if (pin_ && isOnPin(event.position())) {
        document_.viewState().select({{.value = picture()->diagram().wires[pin_->wire].value}});
        return toggleOutputs(document_, document_.viewState().selectedTensors(), this);
    }
    const Hit hit = hitAt(event.position());
    const Selection clicked = selectionAt(*picture(), hit);
    Selection selection =
        event.modifiers().testFlag(Qt::ControlModifier) ? document_.viewState().selection() : Selection();
    const std::set<Match> members(clicked.begin(), clicked.end());
    if (std::erase_if(selection, [&](const Match& match) { return members.contains(match); }) <
        clicked.size())
        selection.append_range(clicked);
    document_.viewState().select(std::move(selection));
    if (hit.kind == Hit::Kind::Tag && !event.modifiers().testFlag(Qt::ControlModifier)) {
        centreOn(toQt(picture()->geometry().tags[otherEndOf(*picture(), hit.index)].rect.centre()));
    }
}

void Canvas::selectBox(const QRectF& onScreen, bool adds) {
    Selection selection = adds ? document_.viewState().selection() : Selection();
    const std::set<Match> before(selection.begin(), selection.end());
    for (const int item :
         picture()
             ->within(fromQt({toPicture(onScreen.topLeft()), toPicture(onScreen.bottomRight())}))
             .items) {
        for (const Match& match : selectionOf(*picture(), item)) {
            if (!before.contains(match)) selection.push_back(match);
        }
    }
    document_.viewState().select(std::move(selection));
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const Hit hit = hitAt(event->position());
    if (hit.kind == Hit::Kind::Frame) return document_.viewState().setLayerOpen(hit.index, false);
    if (hit.kind != Hit::Kind::Item || event->button() != Qt::LeftButton) return;
    const ScopeRef ofRow = hit.row < 0 ? kNone : picture()->diagram().items[hit.index].rows[hit.row].scope;
    if (ofRow != kNone) return document_.viewState().enter(ofRow);
    document_.viewState().select(selectionAt(*picture(), hit));
    enterSelected();
}

void Canvas::enterSelected() {
    if (document_.viewState().selection().empty()) return;
    if (const int layer = document_.viewState().selectedLayer(); layer >= 0)
        return document_.viewState().setLayerOpen(layer, !picture()->diagram().isLayerOpen[layer]);
    const auto [node, tensor] = document_.viewState().selection().back();
    if (document_.index().storedValue(tensor)) return showWeight(document_, tensor, window());
    if (node == kNone) return;
    const IndexedNode& entry = document_.index().node(node);
    ScopeRef inner = document_.index().body(node, "then_branch");
    if (inner == kNone) inner = entry.bodies.empty() ? entry.callee : entry.bodies.front();
    if (inner != kNone) document_.viewState().enter(inner);
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
    if (!picture()) return;
    if (event->reason() == QContextMenuEvent::Mouse) {
        const Selection clicked = selectionAt(*picture(), hitAt(event->pos()));
        if (!clicked.empty() && !std::ranges::contains(document_.viewState().selection(), clicked.front()))
            document_.viewState().select(clicked);
    }
    emit menuRequested(event->globalPos());
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    if (!picture()) return;
    const auto key = static_cast<Qt::Key>(event->key());
    if (key == Qt::Key_Escape) {
        drag_.reset();
        emit escaped();
        return document_.viewState().select({});
    }
    if (key == Qt::Key_Return || key == Qt::Key_Enter) return enterSelected();
    if (key == Qt::Key_Home) return showStart();
    if (key != Qt::Key_Up && key != Qt::Key_Down && key != Qt::Key_Left && key != Qt::Key_Right)
        return GraphView::keyPressEvent(event);

    const Selection& selection = document_.viewState().selection();
    const int item =
        selection.empty() ? picture()->firstItem() : neighbour(*picture(), selection.back(), key);
    if (item < 0) return;
    // With Ctrl the walk adds to the selection, as a click would.
    Selection next = event->modifiers().testFlag(Qt::ControlModifier) ? selection : Selection();
    for (const Match& match : selectionOf(*picture(), item)) {
        if (next.size() <= selection.size()) std::erase(next, match);
        next.push_back(match);
    }
    document_.viewState().select(std::move(next));
    ensureVisible(toQt(picture()->geometry().boxes[item]));
}

bool Canvas::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::Leave) setPin(std::nullopt);
    const auto* help = dynamic_cast<QHelpEvent*>(event);
    if (!help || !picture()) return GraphView::viewportEvent(event);
    QString text = toolTipAt(*picture(), hitAt(help->pos()));
    if (pin_ && isOnPin(help->pos())) {
        text = isModelOutput(picture()->index(), picture()->diagram().wires[pin_->wire].value)
                   ? tr("Unmark this output (O)")
                   : tr("Mark as output (O)");
    }
    QToolTip::showText(help->globalPos(), text, viewport(), QRect(help->pos() - QPoint(4, 4), QSize(8, 8)));
    return true;
}

}  // namespace scalpel
