#include "ui/canvas/minimap.h"

#include <QMouseEvent>

namespace scalpel {
namespace {

constexpr QSize kSize(124, 200);
constexpr int kMargin = 12;
constexpr double kSmallestScale = 0.028;
constexpr double kScaleOfTallGraphs = 0.065;
constexpr double kLargestScale = 0.12;

// Where the map starts along one axis: it reaches the picture's end just when the view does.
double startOf(double whole, double shown, double viewStart, double viewLength) {
    if (whole <= shown) return (whole - shown) / 2;
    return (whole - shown) * std::clamp(viewStart / std::max(whole - viewLength, 1.0), 0.0, 1.0);
}

}  // namespace

Minimap::Minimap(GraphView& view) : QWidget(&view), view_(view) {
    setAccessibleName(tr("Minimap"));
    setFixedSize(kSize);
    setCursor(Qt::PointingHandCursor);
    hide();
    connect(&view, &GraphView::viewChanged, this, &Minimap::follow);
}

void Minimap::setWanted(bool isWanted) {
    isWanted_ = isWanted;
    follow();
}

void Minimap::follow() {
    if (!view_.picture()) return;
    const QRectF bounds = toQt(view_.picture()->geometry().bounds);
    const QRectF visible = view_.visibleArea();
    const QSize room = view_.viewport()->size();
    setVisible(isWanted_ && !visible.adjusted(-2, -2, 2, 2).contains(bounds) &&
               room.height() > height() + 2 * kMargin && room.width() > 4 * width());
    move(room.width() - width() - kMargin, room.height() - height() - kMargin);
    if (!isDragging_) {
        const double forWidth = std::clamp(width() / bounds.width(), kSmallestScale, kScaleOfTallGraphs);
        double scale = std::clamp(std::min(width() / bounds.width(), height() / bounds.height()), forWidth,
                                  kLargestScale);
        scale = std::min(scale, height() / (2 * visible.height()));
        const QSizeF shown = QSizeF(size()) / scale;
        area_ = {QPointF(startOf(bounds.width(), shown.width(), visible.x(), visible.width()),
                         startOf(bounds.height(), shown.height(), visible.y(), visible.height())),
                 shown};
    }
    update();
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = currentTheme();
    const double scale = width() / area_.width();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.border);
    painter.setBrush(theme.panel);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    painter.setClipRect(rect().adjusted(2, 2, -2, -2));
    painter.scale(scale, scale);
    painter.translate(-area_.topLeft());
    paintPicture(painter, *view_.picture(), area_, scale, theme, view_.emphasis());

    QColor fill = theme.accent;
    fill.setAlpha(28);
    painter.setPen(QPen(theme.accent, 0));
    painter.setBrush(fill);
    painter.drawRect(view_.visibleArea());
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    isDragging_ = true;
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    view_.centreOn(area_.topLeft() + event->position() * area_.width() / width());
}

void Minimap::mouseReleaseEvent(QMouseEvent* /*event*/) {
    isDragging_ = false;
    follow();
}

}  // namespace scalpel
