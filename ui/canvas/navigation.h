#pragma once

#include "ui/canvas/painter.h"
#include "ui/document/document.h"

// Translates between a selection, which is about the model, and the items of a picture.

namespace scalpel {

// What a click there selects: a node, a tensor, the nodes of a layer, or nothing.
Selection selectionAt(const Picture& picture, const Hit& hit);
Selection selectionOf(const Picture& picture, int item);

// The part of a graph that a cut would keep.
struct CutPreview {
    std::vector<bool> keptNodes;
    std::vector<ValueRef> inputs;
    std::vector<ValueRef> outputs;
};
void showCut(const Picture& picture, const CutPreview& cut, Emphasis& emphasis);

// The item that stands for a node or tensor, or -1.
int itemOf(const Picture& picture, const Match& match);

// The boxes in view by their distance from its middle. The first few are tried as a fixed point for a new
// view.
std::vector<int> itemsNearMiddle(const Picture& picture, const QRectF& visible);
inline constexpr size_t kMostAnchors = 16;
QPointF topOf(const layout::Rect& rect);

void showMarks(const Picture& picture, const std::map<NodeRef, Mark>& marks, Emphasis& emphasis);

// The same item in a picture of a later or earlier state, or -1.
int counterpart(const Picture& from, int item, const Picture& to);

// The item that an arrow key leads to: a producer, a reader, or the next one in the row. -1 if there is none.
int neighbour(const Picture& picture, const Match& from, Qt::Key key);

// Where a click on a tag leads: from a reader to the source, and from the source to the first reader.
int otherEndOf(const Picture& picture, int tag);

Emphasis emphasise(const Picture& picture, const Selection& selection);

QString toolTipAt(const Picture& picture, const Hit& hit);

}  // namespace scalpel
