#pragma once

#include <QPainter>

#include "core/display/picture.h"
#include "ui/kit/mark.h"
#include "ui/kit/theme.h"

namespace scalpel {

// How strongly each item and wire stands out. The lists may be empty.
struct Emphasis {
    enum class Level : uint8_t { None, Related, OnPath, Selected };

    std::vector<Level> items;
    std::vector<Level> wires;
    std::vector<bool> pathSegments;  // Of a wire that is on a path, only the branch that the path takes.
    int hoveredWire = -1;
    std::unordered_map<int, Mark> marks;  // By item.
    std::vector<bool> dimmedItems;        // What a cut would remove.
};

// Draws the part of the picture within `area`, in the picture's coordinates. The smaller `scale` is, the less
// detail it draws. It serves the screen, the minimap and the exports.
void paintPicture(QPainter& painter, const Picture& picture, const QRectF& area, double scale,
                  const Theme& theme, const Emphasis& emphasis = {});

inline QRectF toQt(const layout::Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}
inline QPointF toQt(const layout::Point& point) {
    return {point.x, point.y};
}
inline layout::Rect fromQt(const QRectF& rect) {
    return {rect.x(), rect.y(), rect.width(), rect.height()};
}

}  // namespace scalpel
