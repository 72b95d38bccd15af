#include "ui/canvas/graph_view.h"

#include <utility>

#include <QNativeGestureEvent>
#include <QScrollBar>
#include <QWheelEvent>

namespace scalpel {
namespace {

constexpr double kLargestScale = 4;
constexpr double kLeastVisible = 80;  // Pixels of the picture that cannot be scrolled out of view.
constexpr double kPixelsPerNotch = 100;

}  // namespace

GraphView::GraphView(QWidget* parent) : QAbstractScrollArea(parent) {
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    connect(horizontalScrollBar(), &QScrollBar::valueChanged, this,
            [this](int x) { place({x / scale_, origin_.y()}, {}, scale_); });
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this,
            [this](int y) { place({origin_.x(), y / scale_}, {}, scale_); });
}

double GraphView::fittingScale() const {
    const layout::Rect& bounds = picture_->geometry().bounds;
    return std::min({1.0, std::max(viewport()->width(), 1) / bounds.width,
                     std::max(viewport()->height(), 1) / bounds.height});
}

void GraphView::place(const QPointF& inPicture, const QPointF& onScreen, double scale) {
    if (!picture_) return;
    scale_ = std::clamp(scale, std::min(0.1, fittingScale()), kLargestScale);
    // Whole pixels keep the lines crisp and the text still while panning.
    const auto scroll = [this](QScrollBar* bar, double wanted, double length, int window) {
        const QSignalBlocker blocker(bar);
        const double end = std::min<double>(std::max(length * scale_ - kLeastVisible, 0.0), INT32_MAX / 2);
        bar->setRange(static_cast<int>(std::min(kLeastVisible - window, 0.0)), static_cast<int>(end));
        bar->setPageStep(window);
        bar->setSingleStep(40);
        bar->setValue(
            static_cast<int>(std::clamp<double>(std::round(wanted), bar->minimum(), bar->maximum())));
        return bar->value() / scale_;
    };
    const QPointF wanted = inPicture * scale_ - onScreen;
    const layout::Rect& bounds = picture_->geometry().bounds;
    origin_ = {scroll(horizontalScrollBar(), wanted.x(), bounds.width, viewport()->width()),
               scroll(verticalScrollBar(), wanted.y(), bounds.height, viewport()->height())};
    viewport()->update();
    emit viewChanged();
}

void GraphView::centreOn(const QPointF& inPicture) {
    place(inPicture, QRectF(viewport()->rect()).center(), scale_);
}

void GraphView::ensureVisible(const QRectF& inPicture) {
    const double margin = 30 / scale_;
    if (!visibleArea().contains(inPicture.adjusted(-margin, -margin, margin, margin)))
        centreOn(inPicture.center());
}

void GraphView::zoomBy(double factor) {
    zoomAt(QRectF(viewport()->rect()).center(), factor);
}

void GraphView::fit() {
    if (picture_)
        place(toQt(picture_->geometry().bounds.centre()), QRectF(viewport()->rect()).center(),
              fittingScale());
}

void GraphView::setEmphasis(Emphasis emphasis) {
    emphasis.hoveredWire = emphasis_.hoveredWire;
    emphasis_ = std::move(emphasis);
    viewport()->update();
}

void GraphView::setHoveredWire(int wire) {
    if (std::exchange(emphasis_.hoveredWire, wire) != wire) viewport()->update();
}

void GraphView::paintEvent(QPaintEvent* event) {
    QPainter painter(viewport());
    painter.fillRect(event->rect(), currentTheme().canvas);
    if (!picture_) return;
    // Half a pixel puts a thin line on one row of pixels instead of between two.
    painter.translate(QPointF(0.5, 0.5) / devicePixelRatioF());
    painter.scale(scale_, scale_);
    painter.translate(-origin_);
    const QRectF area(toPicture(event->rect().topLeft()), QSizeF(event->rect().size()) / scale_);
    paintPicture(painter, *picture_, area, scale_ * devicePixelRatioF(), currentTheme(), emphasis_);
    painter.resetTransform();
    paintOverlay(painter);
}

void GraphView::resizeEvent(QResizeEvent* event) {
    const double widthBefore = event->oldSize().isValid() ? event->oldSize().width() : event->size().width();
    place(toPicture({widthBefore / 2, 0}), {event->size().width() / 2.0, 0}, scale_);
}

void GraphView::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / 120;
    if (event->modifiers().testFlag(Qt::ControlModifier))
        return zoomAt(event->position(), std::pow(1.2, notches.y()));
    QPointF pixels = event->pixelDelta().isNull() ? notches * kPixelsPerNotch : event->pixelDelta();
    if (event->modifiers().testFlag(Qt::ShiftModifier)) pixels = pixels.transposed();
    place(origin_, pixels, scale_);
}

bool GraphView::viewportEvent(QEvent* event) {
    const auto* gesture = dynamic_cast<QNativeGestureEvent*>(event);
    if (!gesture || gesture->gestureType() != Qt::ZoomNativeGesture)
        return QAbstractScrollArea::viewportEvent(event);
    zoomAt(gesture->position(), 1 + gesture->value());
    return true;
}

}  // namespace scalpel
