#include "ui/kit/legend.h"

#include <QPainter>

#include "ui/kit/theme.h"

namespace scalpel {
namespace {

constexpr int kBarWidth = 90;
constexpr int kBarHeight = 8;
constexpr int kGap = 6;

}  // namespace

Legend::Legend(QWidget* parent) : QWidget(parent) {
    setAccessibleName(QObject::tr("Legend"));
    setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
}

void Legend::setEnds(const QString& cool, const QString& hot) {
    cool_ = cool;
    hot_ = hot;
    setAccessibleDescription(QObject::tr("From %1 to %2").arg(cool, hot));
    updateGeometry();
    update();
}

QSize Legend::sizeHint() const {
    return {fontMetrics().horizontalAdvance(cool_ + hot_) + kBarWidth + 4 * kGap,
            fontMetrics().height() + 2 * kGap};
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = currentTheme();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.faintText);
    const QRectF inner = QRectF(rect()).adjusted(kGap, 0, -kGap, 0);
    painter.drawText(inner, Qt::AlignLeft | Qt::AlignVCenter, cool_);
    painter.drawText(inner, Qt::AlignRight | Qt::AlignVCenter, hot_);
    const QRectF bar(fontMetrics().horizontalAdvance(cool_) + 2 * kGap, (height() - kBarHeight) / 2.0,
                     kBarWidth, kBarHeight);
    QLinearGradient gradient(bar.topLeft(), bar.topRight());
    for (const double heat : {0.0, 0.5, 1.0}) gradient.setColorAt(heat, theme.colourOfHeat(heat));
    painter.setPen(Qt::NoPen);
    painter.setBrush(gradient);
    painter.drawRoundedRect(bar, kBarHeight / 2.0, kBarHeight / 2.0);
}

}  // namespace scalpel
