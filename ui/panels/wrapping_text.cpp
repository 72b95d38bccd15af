#include "ui/panels/wrapping_text.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QRegularExpression>

namespace scalpel {

WrappingText::WrappingText(QColor Theme::* colour, int pixelSize, std::function<void()> follow)
    : colour_(colour), pixelSize_(pixelSize), follow_(std::move(follow)) {
    QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
    if (!follow_) return;
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::TabFocus);
}

void WrappingText::setText(const QString& text) {
    if (text == text_) return;
    text_ = text;
    layouts_.clear();
    setAccessibleName(text);
    updateGeometry();
    update();
}

int WrappingText::heightForWidth(int width) const {
    return static_cast<int>(std::ceil(layoutAt(width).boundingRect().height()));
}

void WrappingText::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (hasFocus()) painter.fillRect(rect(), currentTheme().wash(currentTheme().accent));
    painter.setPen(currentTheme().*colour_);
    layoutAt(width()).draw(&painter, {});
}

void WrappingText::mouseReleaseEvent(QMouseEvent* event) {
    if (follow_ && event->button() == Qt::LeftButton) follow_();
}

void WrappingText::keyPressEvent(QKeyEvent* event) {
    if (follow_ && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Space)) return follow_();
    QWidget::keyPressEvent(event);
}

void WrappingText::contextMenuEvent(QContextMenuEvent* event) {
    auto* menu = new QMenu(window());
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(QObject::tr("Copy"), [text = text_] { QApplication::clipboard()->setText(text); });
    menu->popup(event->globalPos());
}

const QTextLayout& WrappingText::layoutAt(int width) const {
    constexpr size_t kMostWidths = 8;
    if (const auto known = layouts_.find(width); known != layouts_.end()) return known->second;
    if (layouts_.size() == kMostWidths) layouts_.clear();
    QFont font = QApplication::font();
    font.setPixelSize(pixelSize_);
    font.setWeight(pixelSize_ > 13 ? QFont::DemiBold : QFont::Normal);
    QString text = QString(text_).replace('\n', QChar::LineSeparator);
    // A space without width lets a line break between the words of an identifier.
    static const QRegularExpression kPartEnd(R"(([_×]|\.(?=\D)|\](?=\S)|,(?=[^\s\d])))");
    static const QRegularExpression kWordEnd("([a-z](?=[A-Z]))");
    text.replace(kPartEnd, "\\1\u200B");
    if (width <= kNarrowWidth || pixelSize_ > 13) text.replace(kWordEnd, "\\1\u200B");
    QTextLayout& layout = layouts_.try_emplace(width, text, font).first->second;
    layout.setCacheEnabled(true);
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(option);
    layout.beginLayout();
    double y = 0;
    for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
        line.setLineWidth(width);
        line.setPosition({0, y});
        y += std::round(line.height() + 1);
    }
    layout.endLayout();
    return layout;
}

}  // namespace scalpel
