#include "ui/canvas/painter.h"

#include <ranges>
#include <utility>

#include <QPainterPath>

#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

using namespace metrics;
using Level = Emphasis::Level;

constexpr double kSmallestScaleWithText = 0.36;
constexpr double kSmallestScaleWithCurves = 0.16;
constexpr double kCorner = 6;

class Painter {
public:
    Painter(QPainter& painter, const Picture& picture, double scale, const Theme& theme,
            const Emphasis& emphasis)
        : p_(painter),
          picture_(picture),
          diagram_(picture.diagram()),
          scale_(scale),
          theme_(theme),
          emphasis_(emphasis) {}

    void paint(const QRectF& area) {
        const Picture::Visible visible = picture_.within(fromQt(area).grown(8));
        if (scale_ < kSmallestScaleWithCurves) return paintOverview(visible);
        p_.setRenderHint(QPainter::Antialiasing);
        for (const Picture::Frame& frame : picture_.frames() | std::views::reverse) paintFrame(frame, area);
        for (const bool emphasised : {false, true}) {
            for (const int segment : visible.segments) {
                const layout::Segment& line = picture_.geometry().segments[segment];
                Level level = wireLevel(line.net);
                if (level == Level::OnPath && !emphasis_.pathSegments[segment]) level = Level::None;
                if ((level != Level::None) != emphasised) continue;
                dimFor(emphasised ? -1 : picture_.sourceOf(line.net));
                paintSegment(line, level);
            }
        }
        for (const int tag : visible.tags) {
            dimFor(picture_.sourceOf(picture_.geometry().tags[tag].net));
            paintTag(picture_.geometry().tags[tag]);
        }
        for (const int item : visible.items) {
            dimFor(item);
            paintItem(item);
            for (const int wire : picture_.wiresOutOf(item)) paintLabel(wire);
        }
    }

private:
    void dimFor(int item) {
        if (!emphasis_.dimmedItems.empty())
            p_.setOpacity(item >= 0 && emphasis_.dimmedItems[item] ? 0.25 : 1);
    }

    void paintFrame(const Picture::Frame& frame, const QRectF& area) {
        // Only the visible part, since a frame can be very tall.
        const QRectF rect =
            toQt(frame.rect) & area.adjusted(-2 * kCorner, -2 * kCorner, 2 * kCorner, 2 * kCorner);
        if (rect.isEmpty()) return;
        p_.setPen(QPen(theme_.wash(theme_.accent, 0.45F), 1));
        p_.setBrush(Qt::NoBrush);
        if (frame.parts.empty()) p_.drawRoundedRect(rect, kCorner, kCorner);
        p_.setBrush(theme_.wash(theme_.accent, 0.08F));
        for (const layout::Rect& part : frame.parts) {
            if (toQt(part).intersects(area)) p_.drawRoundedRect(toQt(part), kCorner, kCorner);
        }
        p_.setBrush(theme_.wash(theme_.accent, 0.2F));
        p_.drawRoundedRect(toQt(frame.title), kCorner, kCorner);
        text(toQt(frame.title), Qt::AlignHCenter, "‹ " + diagram_.layers->all[frame.layer].name,
             TextRole::Row, theme_.text);
    }

    Level itemLevel(int item) const { return emphasis_.items.empty() ? Level::None : emphasis_.items[item]; }

    Level wireLevel(int wire) const {
        const Level level = emphasis_.wires.empty() ? Level::None : emphasis_.wires[wire];
        return level == Level::None && wire == emphasis_.hoveredWire ? Level::Related : level;
    }

    QColor colourOf(Level level, const QColor& plain) const {
        if (level == Level::None) return plain;
        return level == Level::OnPath ? theme_.warning : theme_.accent;
    }

    static double widthOf(Level level) {
        if (level == Level::None) return 1;
        return level == Level::Related ? 1.5 : 2.25;
    }

    QColor colourOf(const Mark& mark) const {
        if (mark.heat < 0 || mark.heat > 1) return mark.heat < 0 ? theme_.success : theme_.danger;
        return theme_.colourOfHeat(mark.heat);
    }

    void paintMark(const Mark& mark, const QRectF& box) {
        if (scale_ < kSmallestScaleWithText || mark.text.empty()) return;
        const double width = QFontMetricsF(fonts_.at(static_cast<size_t>(TextRole::Label)))
                                 .horizontalAdvance(toQt(mark.text)) +
                             10;
        const QRectF chip(box.right() - std::min(width / 2, 12.0), box.top() - 8, width, kLabel);
        p_.setPen(QPen(colourOf(mark), 1));
        p_.setBrush(theme_.wash(colourOf(mark), 0.25F));
        p_.drawRoundedRect(chip, kLabel / 2, kLabel / 2);
        text(chip, Qt::AlignHCenter, mark.text, TextRole::Label, theme_.text);
    }

    // While there are marks, they alone give the nodes their colours.
    QColor hueOf(int index) const {
        const Item& item = diagram_.items[index];
        if (const auto mark = emphasis_.marks.find(index); mark != emphasis_.marks.end())
            return colourOf(mark->second);
        if (!emphasis_.marks.empty() && item.value == kNone) return theme_.wash(theme_.wire, 0.5F);
        switch (item.kind) {
            case Item::Kind::Operator: return theme_.hueOf(item.family);
            case Item::Kind::Layer:
                return diagram_.layers->all[item.layer].isBookkeeping ? theme_.faintText : theme_.accent;
            case Item::Kind::NewOutput: return theme_.accent;
            case Item::Kind::Undefined: return theme_.danger;
            default: return theme_.faintText;
        }
    }

    void text(const QRectF& rect, Qt::Alignment alignment, const std::string& content, TextRole role,
              const QColor& colour) {
        if (scale_ < kSmallestScaleWithText || content.empty()) return;
        p_.setFont(fonts_.at(static_cast<size_t>(role)));
        p_.setPen(colour);
        p_.drawText(rect,
                    static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip,
                    toQt(content));
    }

    // Far out, straight hairlines and plain rectangles look the same and cost a tenth.
    void paintOverview(const Picture::Visible& visible) {
        p_.setRenderHint(QPainter::Antialiasing, visible.segments.size() < 2000);
        QList<QLineF> lines;
        for (const int index : visible.segments) {
            const layout::Segment& segment = picture_.geometry().segments[index];
            if ((toQt(segment.to) - toQt(segment.from)).manhattanLength() * scale_ >= 1)
                lines.emplace_back(toQt(segment.from), toQt(segment.to));
        }
        p_.setPen(QPen(theme_.wash(theme_.wire, 0.6F), 0));
        p_.drawLines(lines);
        // Of the plain boxes that fall on one pixel, the first is enough. They come from top to bottom.
        std::array<int, 64> lastRows{};
        lastRows.fill(-1);
        for (const int index : visible.items) {
            const Item& item = diagram_.items[index];
            const bool warns = std::ranges::contains(item.rows, Row::Kind::Unbounded, &Row::kind);
            QRectF rect = toQt(picture_.itemRect(index));
            const QPoint pixel = (rect.topLeft() * scale_).toPoint();
            const bool isSpeck = rect.width() * scale_ < 1 && !warns && itemLevel(index) == Level::None;
            if (isSpeck && std::exchange(lastRows[static_cast<size_t>(pixel.x()) % lastRows.size()],
                                         pixel.y()) == pixel.y())
                continue;
            dimFor(index);
            rect.setSize(rect.size().expandedTo(QSizeF(1, 1) / scale_));
            p_.fillRect(
                rect, colourOf(itemLevel(index), warns ? theme_.warning : theme_.wash(hueOf(index), 0.75F)));
        }
    }

    void paintSegment(const layout::Segment& segment, Level level) {
        constexpr double kArrowLength = 6;
        constexpr double kArrowHalfWidth = 3.2;

        const QColor colour = colourOf(level, theme_.wire);
        const QPointF from = toQt(segment.from);
        const QPointF to = toQt(segment.to);
        // Qt draws a hairline many times faster than any other line.
        const double width = widthOf(level) * scale_ <= 1 ? 0 : widthOf(level);
        p_.setPen(QPen(colour, width, Qt::SolidLine, Qt::FlatCap));
        if (from.x() == to.x()) {
            p_.drawLine(from, segment.link >= 0 ? to - QPointF(0, kArrowLength / 2) : to);
        } else {
            const double middle = (from.y() + to.y()) / 2;
            QPainterPath path(from);
            path.cubicTo({from.x(), middle}, {to.x(), middle}, to);
            p_.setBrush(Qt::NoBrush);
            p_.drawPath(path);
        }
        if (segment.link < 0 || scale_ < kSmallestScaleWithText) return;
        const std::array arrow = {to, to + QPointF(-kArrowHalfWidth, -kArrowLength),
                                  to + QPointF(kArrowHalfWidth, -kArrowLength)};
        p_.setPen(Qt::NoPen);
        p_.setBrush(colour);
        p_.drawConvexPolygon(arrow.data(), arrow.size());
        if (diagram_.quantisedLinks.contains(segment.link)) paintQuantiser(segment, level);
    }

    void paintQuantiser(const layout::Segment& segment, Level level) {
        constexpr double kRadius = 6;
        constexpr double kAboveArrow = 13;
        // The curve is nearly upright where it ends, but it may be very short.
        double t = 1;
        while (t > 0 && segment.to.y - segment.at(t).y < kAboveArrow) t -= 1.0 / 64;
        const QPointF centre =
            segment.from.x == segment.to.x ? toQt(segment.to) - QPointF(0, kAboveArrow) : toQt(segment.at(t));
        const QColor colour = colourOf(level, theme_.success);
        p_.setPen(QPen(colour, 1));
        p_.setBrush(theme_.wash(colour, 0.2F));
        p_.drawEllipse(centre, kRadius, kRadius);
        text(QRectF(centre, centre).adjusted(-kRadius, -kRadius - 1, kRadius, kRadius), Qt::AlignHCenter, "Q",
             TextRole::Label, colour);
    }

    void paintLabel(int wire) {
        const std::string& label = diagram_.wires[wire].label;
        if (label.empty() || scale_ < kSmallestScaleWithText) return;
        const QRectF rect = toQt(picture_.labelRect(wire));
        p_.fillRect(rect, theme_.canvas);
        const std::string& element = diagram_.wires[wire].element;
        const QRectF inner = rect.adjusted(3, 0, -3, 0);
        text(inner, element.empty() ? Qt::AlignHCenter : Qt::AlignLeft, label, TextRole::Label,
             colourOf(wireLevel(wire), theme_.faintText));
        text(inner, Qt::AlignRight, element, TextRole::Label,
             colourOf(wireLevel(wire), theme_.hueOf(Family::Quantisation)));
    }

    // A tag points away from its source, and towards its reader.
    void paintTag(const layout::Tag& tag) {
        constexpr double kTip = 7;
        const QRectF r = toQt(tag.rect);
        const Level level = wireLevel(tag.net);
        const double notch = tag.reader < 0 ? 0 : kTip;
        const std::array outline = {r.topLeft(),
                                    r.topRight() - QPointF(kTip, 0),
                                    QPointF(r.right(), r.center().y()),
                                    r.bottomRight() - QPointF(kTip, 0),
                                    r.bottomLeft(),
                                    QPointF(r.left() + notch, r.center().y())};
        p_.setPen(QPen(colourOf(level, theme_.wire), widthOf(level)));
        p_.setBrush(theme_.canvas);
        p_.drawPolygon(outline.data(), outline.size());
        text(r.adjusted(notch, 0, -kTip / 2, 0), Qt::AlignHCenter, diagram_.wires[tag.net].tagText,
             TextRole::Label, colourOf(level, theme_.faintText));
    }

    void paintItem(int index) {
        const Item& item = diagram_.items[index];
        const QRectF rect = toQt(picture_.itemRect(index));
        const QColor hue = hueOf(index);
        const bool isNew = item.kind == Item::Kind::NewOutput;
        const bool isPill = item.value != kNone;
        const double corner = isPill ? rect.height() / 2 : kCorner;
        const QColor header = isNew ? hue : theme_.wash(hue, theme_.isDark ? 0.36F : 0.2F);

        if (item.kind == Item::Kind::Layer) {
            // A second card behind it says that there is more inside, and a third that it repeats.
            p_.setPen(theme_.wash(hue, 0.62F));
            p_.setBrush(theme_.card);
            if (diagram_.layers->all[item.layer].isStack)
                p_.drawRoundedRect(rect.translated(6, 6), corner, corner);
            p_.drawRoundedRect(rect.translated(3, 3), corner, corner);
        }
        p_.setPen(Qt::NoPen);
        p_.setBrush(item.kind == Item::Kind::Input ? theme_.card : header);
        p_.drawRoundedRect(rect, corner, corner);
        if (!item.rows.empty()) {
            const QRectF body = rect.adjusted(0, kHeader, 0, 0);
            p_.setBrush(theme_.card);
            p_.drawRoundedRect(body, corner, corner);
            p_.fillRect(body.adjusted(0, 0, 0, -corner), theme_.card);
        }
        for (int row = 0; row < std::ssize(item.rows); ++row)
            paintRow(item.rows[row], toQt(picture_.rowRect(index, row)));

        const Level level = itemLevel(index);
        const bool isForeign = item.kind == Item::Kind::Captured || item.kind == Item::Kind::Undefined;
        const QColor edge = isPill ? hue : theme_.wash(hue, 0.62F);
        p_.setPen(QPen(colourOf(level, edge), widthOf(level), isForeign ? Qt::DashLine : Qt::SolidLine));
        p_.setBrush(Qt::NoBrush);
        const double halo = isNew && level != Level::None ? 2.5 : 0;
        p_.drawRoundedRect(rect.adjusted(-halo, -halo, halo, halo), corner + halo, corner + halo);

        const QRectF title(rect.x(), rect.y(), rect.width(), kHeader);
        if (isNew) paintPlus({rect.x() + kPadding + 4, title.center().y()}, theme_.onAccent);
        text(title.adjusted(isNew ? kIcon - 4 : 0, 0, 0, 0), Qt::AlignHCenter, item.title, TextRole::Title,
             isNew ? theme_.onAccent : theme_.text);
        if (const auto mark = emphasis_.marks.find(index); mark != emphasis_.marks.end())
            paintMark(mark->second, rect);
    }

    void paintPlus(const QPointF& centre, const QColor& colour) {
        p_.setPen(QPen(colour, 1.6, Qt::SolidLine, Qt::RoundCap));
        p_.drawLine(centre - QPointF(3.5, 0), centre + QPointF(3.5, 0));
        p_.drawLine(centre - QPointF(0, 3.5), centre + QPointF(0, 3.5));
    }

    void paintRow(const Row& row, const QRectF& rect) {
        const QRectF inner = rect.adjusted(kPadding, 0, -kPadding, 0);
        if (row.kind == Row::Kind::Float32) {
            p_.fillRect(rect, theme_.wash(theme_.accent));
            return text(inner, Qt::AlignHCenter, row.text, TextRole::Row, theme_.accent);
        }
        if (row.kind == Row::Kind::Caption || row.kind == Row::Kind::Oddity)
            return text(inner, Qt::AlignHCenter, row.text, TextRole::Row,
                        row.kind == Row::Kind::Caption ? theme_.faintText : theme_.warning);
        if (row.kind < Row::Kind::Unbounded) {
            text(inner, Qt::AlignLeft, row.label, TextRole::Row, theme_.faintText);
            text(inner, row.label.empty() ? Qt::AlignHCenter : Qt::AlignRight, row.text, TextRole::Row,
                 row.kind == Row::Kind::Subgraph ? theme_.accent : theme_.text);
            return;
        }
        const bool isBound = row.kind == Row::Kind::Bound;
        const QColor alarm = row.kind == Row::Kind::Unbounded ? theme_.warning : theme_.danger;
        const QColor colour = isBound ? theme_.success : alarm;
        p_.fillRect(rect, theme_.wash(colour));
        const QPointF c(inner.left() + 5, inner.center().y());
        if (isBound) {
            const std::array tick = {c + QPointF(-4, 0), c + QPointF(-1, 3), c + QPointF(4, -3.5)};
            p_.setPen(QPen(colour, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
            p_.drawPolyline(tick.data(), tick.size());
        } else {
            const std::array triangle = {c + QPointF(0, -5.5), c + QPointF(6, 5), c + QPointF(-6, 5)};
            p_.setPen(Qt::NoPen);
            p_.setBrush(colour);
            p_.drawConvexPolygon(triangle.data(), triangle.size());
            p_.fillRect(QRectF(c.x() - 0.6, c.y() - 2, 1.2, 3.6), theme_.card);
            p_.fillRect(QRectF(c.x() - 0.6, c.y() + 2.6, 1.2, 1.2), theme_.card);
        }
        text(inner.adjusted(kIcon, 0, 0, 0), Qt::AlignLeft, row.text, TextRole::Row, colour);
    }

    QPainter& p_;
    const Picture& picture_;
    const Diagram& diagram_;
    double scale_;
    const Theme& theme_;
    const Emphasis& emphasis_;
    std::array<QFont, 3> fonts_ = {graphFont(TextRole::Title), graphFont(TextRole::Row),
                                   graphFont(TextRole::Label)};
};

}  // namespace

void paintPicture(QPainter& painter, const Picture& picture, const QRectF& area, double scale,
                  const Theme& theme, const Emphasis& emphasis) {
    painter.save();
    Painter(painter, picture, scale, theme, emphasis).paint(area);
    painter.restore();
}

}  // namespace scalpel
