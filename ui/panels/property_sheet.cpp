#include "ui/panels/property_sheet.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QRegularExpression>
#include <QTextLayout>

#include "ui/kit/theme.h"
#include "ui/kit/widgets.h"

namespace scalpel {
namespace {

constexpr int kNameWidth = 84;

// QLabel breaks lines only at spaces, and tensor names have none.
class Text final : public QWidget {
public:
    Text(const QString& text, QColor Theme::* colour, int pixelSize = 12, std::function<void()> follow = {})
        : text_(text), colour_(colour), pixelSize_(pixelSize), follow_(std::move(follow)) {
        QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        policy.setHeightForWidth(true);
        setSizePolicy(policy);
        setAccessibleName(text);
        if (!follow_) return;
        setCursor(Qt::PointingHandCursor);
        setFocusPolicy(Qt::TabFocus);
    }

    int heightForWidth(int width) const override {
        return static_cast<int>(std::ceil(layOut(width)->boundingRect().height()));
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        if (hasFocus()) painter.fillRect(rect(), currentTheme().wash(currentTheme().accent));
        painter.setPen(currentTheme().*colour_);
        layOut(width())->draw(&painter, {});
    }

    void mouseReleaseEvent(QMouseEvent* event) override {
        if (follow_ && event->button() == Qt::LeftButton) follow_();
    }

    void keyPressEvent(QKeyEvent* event) override {
        if (follow_ && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Space)) return follow_();
        QWidget::keyPressEvent(event);
    }

    void contextMenuEvent(QContextMenuEvent* event) override {
        auto* menu = new QMenu(window());
        menu->setAttribute(Qt::WA_DeleteOnClose);
        menu->addAction(tr("Copy"), [text = text_] { QApplication::clipboard()->setText(text); });
        menu->popup(event->globalPos());
    }

private:
    std::unique_ptr<QTextLayout> layOut(int width) const {
        QFont font = QApplication::font();
        font.setPixelSize(pixelSize_);
        font.setWeight(pixelSize_ > 13 ? QFont::DemiBold : QFont::Normal);
        QString text = QString(text_).replace('\n', QChar::LineSeparator);
        // A space without width lets a line break between the words of an identifier.
        static const QRegularExpression kPartEnd(R"(([_×]|\.(?=\D)|\](?=\S)|,(?=[^\s\d])))");
        static const QRegularExpression kWordEnd("([a-z](?=[A-Z]))");
        text.replace(kPartEnd, "\\1\u200B");
        if (width <= kNameWidth || pixelSize_ > 13) text.replace(kWordEnd, "\\1\u200B");
        auto layout = std::make_unique<QTextLayout>(text, font);
        QTextOption option;
        option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
        layout->setTextOption(option);
        layout->beginLayout();
        double y = 0;
        for (QTextLine line = layout->createLine(); line.isValid(); line = layout->createLine()) {
            line.setLineWidth(width);
            line.setPosition({0, y});
            y += std::round(line.height() + 1);
        }
        layout->endLayout();
        return layout;
    }

    QString text_;
    QColor Theme::* colour_;
    int pixelSize_;
    std::function<void()> follow_;
};

}  // namespace

PropertySheet::PropertySheet(QWidget* parent) : QWidget(parent), column_(new QVBoxLayout) {
    setRole(this, "panel");
    auto* outer = new QVBoxLayout(this);
    outer->setContentsMargins(14, 12, 14, 14);
    outer->addLayout(column_);
    outer->addStretch(1);
    column_->setSpacing(6);
}

void PropertySheet::addTitle(const QString& title, const QString& kind) {
    column_->addWidget(plainLabel(kind.toUpper(), "heading"));
    column_->addWidget(new Text(title, &Theme::text, 15));
    column_->addSpacing(2);
}

void PropertySheet::addHeading(const QString& heading) {
    column_->addSpacing(10);
    column_->addWidget(plainLabel(heading.toUpper(), "heading"));
}

void PropertySheet::addRow(const QString& name, const QList<QWidget*>& values) {
    auto* label = new Text(name, &Theme::faintText);
    label->setFixedWidth(kNameWidth);
    label->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    label->setFixedHeight(label->heightForWidth(kNameWidth));
    auto* lines = new QVBoxLayout;
    lines->setSpacing(1);
    for (QWidget* value : values) lines->addWidget(value);
    auto* row = new QHBoxLayout;
    row->setSpacing(8);
    row->addWidget(label, 0, Qt::AlignTop);
    row->addLayout(lines, 1);
    column_->addLayout(row);
}

void PropertySheet::addProperty(const QString& name, const QString& value) {
    if (!value.isEmpty()) addRow(name, {new Text(value, &Theme::text)});
}

void PropertySheet::addLink(const QString& name, const QString& text, const QString& detail,
                            const std::function<void()>& follow) {
    QList<QWidget*> lines = {new Text(text, &Theme::accent, 12, follow)};
    if (!detail.isEmpty()) lines << new Text(detail, &Theme::faintText, 11);
    addRow(name, lines);
}

void PropertySheet::addWideLink(const QString& text, const QString& detail,
                                const std::function<void()>& follow) {
    auto* lines = new QVBoxLayout;
    lines->setSpacing(1);
    lines->addWidget(new Text(text, &Theme::accent, 12, follow));
    lines->addWidget(new Text(detail, &Theme::faintText, 11));
    column_->addLayout(lines);
}

void PropertySheet::addParagraph(const QString& text) {
    column_->addWidget(new Text(text, &Theme::faintText));
}

void PropertySheet::addWarning(const QString& text) {
    column_->addWidget(new Text(text, &Theme::warning));
}

void PropertySheet::addControl(QWidget* control) {
    column_->addWidget(control, 0, Qt::AlignLeft);
}

}  // namespace scalpel
