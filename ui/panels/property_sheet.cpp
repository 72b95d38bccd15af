#include "ui/panels/property_sheet.h"

#include <ranges>

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QPushButton>

#include "ui/kit/widgets.h"
#include "ui/panels/wrapping_text.h"

namespace scalpel {
namespace {

constexpr int kNameWidth = WrappingText::kNarrowWidth;

void showText(QWidget* widget, const QString& text) {
    if (auto* label = qobject_cast<QLabel*>(widget)) return label->setText(text);
    if (auto* button = qobject_cast<QAbstractButton*>(widget)) return button->setText(text);
    auto& wrapping = dynamic_cast<WrappingText&>(*widget);
    wrapping.setText(text);
    if (wrapping.maximumWidth() == kNameWidth) wrapping.setFixedHeight(wrapping.heightForWidth(kNameWidth));
}

}  // namespace

enum class PropertySheet::Kind : uint8_t {
    Title,
    Heading,
    Property,
    Link,
    LinkWithDetail,
    WideLink,
    Paragraph,
    Warning,
    Button,
    CheckBox
};

struct PropertySheet::Line {
    Kind kind;
    QBoxLayout* layout = nullptr;
    QList<QWidget*> widgets;  // One for each text.
    // Shared with the widget, which outlives the line for a moment.
    std::shared_ptr<std::function<void()>> act = std::make_shared<std::function<void()>>();
};

PropertySheet::PropertySheet(QWidget* parent) : QWidget(parent), column_(new QVBoxLayout) {
    setRole(this, "panel");
    auto* outer = new QVBoxLayout(this);
    outer->setContentsMargins(14, 12, 14, 14);
    outer->addLayout(column_);
    outer->addStretch(1);
    column_->setSpacing(6);
}

PropertySheet::~PropertySheet() = default;

void PropertySheet::fill(const std::function<void()>& addRows) {
    // Each widget that is shown would have the sheet laid out again.
    layout()->setEnabled(false);
    filled_ = 0;
    addRows();
    removeUnfilled();
    layout()->setEnabled(true);
}

void PropertySheet::removeUnfilled() {
    for (; lines_.size() > filled_; lines_.pop_back()) {
        delete lines_.back()->layout;
        // The click that led here may still be running in one of them.
        for (QWidget* widget : lines_.back()->widgets) {
            widget->hide();
            widget->deleteLater();
        }
    }
}

void PropertySheet::makeWidgets(Line& line) {
    // A copy is called, because the action may fill the sheet again.
    const auto act = [current = line.act] {
        const std::function<void()> copy = *current;
        copy();
    };
    line.layout = new QVBoxLayout;
    line.layout->setSpacing(1);
    QBoxLayout* values = line.layout;
    const auto add = [&](QWidget* widget, Qt::Alignment alignment = {}) {
        values->addWidget(widget, 0, alignment);
        line.widgets << widget;
    };
    if (line.kind == Kind::Property || line.kind == Kind::Link || line.kind == Kind::LinkWithDetail) {
        auto* name = new WrappingText(&Theme::faintText);
        name->setFixedWidth(kNameWidth);
        name->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
        line.widgets << name;
        line.layout = new QHBoxLayout;
        line.layout->setSpacing(8);
        line.layout->addWidget(name, 0, Qt::AlignTop);
        line.layout->addLayout(values, 1);
    }
    switch (line.kind) {
        case Kind::Title:
            values->setSpacing(6);
            values->setContentsMargins(0, 0, 0, 2);
            add(plainLabel({}, "heading"));
            add(new WrappingText(&Theme::text, 15));
            break;
        case Kind::Heading:
            values->setContentsMargins(0, 10, 0, 0);
            add(plainLabel({}, "heading"));
            break;
        case Kind::Property: add(new WrappingText(&Theme::text)); break;
        case Kind::Link:
        case Kind::LinkWithDetail:
        case Kind::WideLink:
            add(new WrappingText(&Theme::accent, 12, act));
            if (line.kind != Kind::Link) add(new WrappingText(&Theme::faintText, 11));
            break;
        case Kind::Paragraph: add(new WrappingText(&Theme::faintText)); break;
        case Kind::Warning: add(new WrappingText(&Theme::warning)); break;
        case Kind::Button:
        case Kind::CheckBox: {
            auto* button =
                line.kind == Kind::Button ? static_cast<QAbstractButton*>(new QPushButton) : new QCheckBox;
            connect(button, &QAbstractButton::clicked, this, [button, act] {
                button->toggle();
                act();
            });
            add(button, Qt::AlignLeft);
        }
    }
    column_->addLayout(line.layout);
    for (QWidget* widget : line.widgets) widget->show();
}

PropertySheet::Line& PropertySheet::addLine(Kind kind, const QStringList& texts,
                                            const std::function<void()>& act) {
    if (filled_ < lines_.size() && lines_[filled_]->kind != kind) removeUnfilled();
    if (filled_ == lines_.size()) makeWidgets(*lines_.emplace_back(std::make_unique<Line>(kind)));
    Line& line = *lines_[filled_++];
    *line.act = act;
    for (const auto& [widget, text] : std::views::zip(line.widgets, texts)) showText(widget, text);
    return line;
}

void PropertySheet::addTitle(const QString& title, const QString& kind) {
    addLine(Kind::Title, {kind.toUpper(), title});
}

void PropertySheet::addHeading(const QString& heading) {
    addLine(Kind::Heading, {heading.toUpper()});
}

void PropertySheet::addProperty(const QString& name, const QString& value) {
    if (!value.isEmpty()) addLine(Kind::Property, {name, value});
}

void PropertySheet::addLink(const QString& name, const QString& text, const QString& detail,
                            const std::function<void()>& follow) {
    addLine(detail.isEmpty() ? Kind::Link : Kind::LinkWithDetail, {name, text, detail}, follow);
}

void PropertySheet::addWideLink(const QString& text, const QString& detail,
                                const std::function<void()>& follow) {
    addLine(Kind::WideLink, {text, detail}, follow);
}

void PropertySheet::addParagraph(const QString& text) {
    addLine(Kind::Paragraph, {text});
}

void PropertySheet::addWarning(const QString& text) {
    addLine(Kind::Warning, {text});
}

void PropertySheet::addButton(const QString& text, const std::function<void()>& act) {
    addLine(Kind::Button, {text}, act);
}

void PropertySheet::addCheckBox(const QString& text, bool isChecked, bool isEnabled,
                                const std::function<void()>& act) {
    auto* box = qobject_cast<QCheckBox*>(addLine(Kind::CheckBox, {text}, act).widgets.front());
    box->setChecked(isChecked);
    box->setEnabled(isEnabled);
}

}  // namespace scalpel
