#include "ui/canvas/canvas.h"

namespace scalpel {
namespace {

const std::string& addressShown(const Picture& picture) {
    return picture.index().scope(picture.diagram().scope).address;
}

}  // namespace

Canvas::Canvas(Document& document, QWidget* parent) : GraphView(parent), document_(document) {
    setAccessibleName(tr("Graph"));
    setFocusPolicy(Qt::StrongFocus);
    viewport()->setMouseTracking(true);
    connect(&document, &Document::changed, this, &Canvas::onChanged);
    connect(this, &GraphView::viewChanged, this, [this] { setPin(std::nullopt); });
}

void Canvas::onChanged(Document::Changes changes) {
    if (changes.testFlag(Document::Change::Picture)) showPicture();
    if (changes.testFlag(Document::Change::Selection)) showEmphasis();
    if (changes.testFlag(Document::Change::Reveal)) showSelection();
}

void Canvas::showEmphasis() {
    if (!picture()) return;  // A run can end before the first layout does.
    Emphasis emphasis = emphasise(*picture(), document_.viewState().selection());
    if (cut_) showCut(*picture(), *cut_, emphasis);
    showMarks(*picture(), marks_, emphasis);
    setEmphasis(std::move(emphasis));
}

void Canvas::setMarks(std::map<NodeRef, Mark> marks) {
    marks_ = std::move(marks);
    showEmphasis();
}

void Canvas::setCutPreview(std::optional<CutPreview> preview) {
    cut_ = std::move(preview);
    showEmphasis();
}

void Canvas::showPicture() {
    cut_.reset();
    marks_.clear();
    const PicturePtr before = picture();
    const QRectF visible = visibleArea();
    setPin(std::nullopt);
    drag_.reset();
    setEmphasis({});
    setPicture(document_.picture());
    if (before && addressShown(*before) == addressShown(*picture())) return keepInPlace(*before, visible);
    if (before) views_[addressShown(*before)] = {visible.topLeft(), scale()};
    const auto earlier = views_.find(addressShown(*picture()));
    if (earlier == views_.end()) return showStart();
    place(earlier->second.origin, {}, earlier->second.scale);
}

// The selected item stays where it was on the screen, or else the one nearest to the middle.
void Canvas::keepInPlace(const Picture& before, const QRectF& visible) {
    std::vector<int> anchors = itemsNearMiddle(before, visible);
    const int selected = document_.viewState().selection().empty()
                             ? -1
                             : itemOf(*picture(), document_.viewState().selection().back());
    const int selectedBefore = selected < 0 ? -1 : counterpart(*picture(), selected, before);
    if (std::ranges::contains(anchors, selectedBefore)) anchors.insert(anchors.begin(), selectedBefore);

    // A layer that was just opened starts where its box was.
    for (const Picture::Frame& frame : picture()->frames()) {
        const std::string& key = picture()->diagram().layers->all[frame.layer].key;
        const auto box = std::ranges::find_if(anchors, [&](int item) {
            const int layer = before.diagram().items[item].layer;
            return layer >= 0 && before.diagram().layers->all[layer].key == key;
        });
        if (box != anchors.end())
            return place({frame.title.x, frame.title.y}, toScreen(toQt(before.itemRect(*box)).topLeft()),
                         scale());
    }
    for (const int anchor : anchors | std::views::take(kMostAnchors)) {
        const int now = counterpart(before, anchor, *picture());
        if (now >= 0)
            return place(topOf(picture()->itemRect(now)), toScreen(topOf(before.itemRect(anchor))), scale());
    }
    place(visible.topLeft(), {}, scale());
    if (anchors.empty()) return;
    // All that was in view is gone, so the old place means nothing.
    if (selected >= 0) return centreOn(topOf(picture()->itemRect(selected)));
    if (picture()->within(fromQt(visibleArea())).items.empty()) showStart();
}

void Canvas::showStart() {
    // An architecture is read as a whole, if it stays legible.
    constexpr double kSmallestScaleOfWhole = 0.7;
    if (fittingScale() >= kSmallestScaleOfWhole &&
        std::ranges::contains(picture()->diagram().items, Item::Kind::Layer, &Item::kind))
        return fit();
    const layout::Rect& bounds = picture()->geometry().bounds;
    const int first = picture()->firstItem();
    const layout::Rect start = first < 0 ? bounds : picture()->itemRect(first);
    const double width = viewport()->width();
    const double x = bounds.width <= width
                         ? bounds.width / 2
                         : std::clamp(start.centre().x, width / 2, bounds.width - width / 2);
    place({x, start.y < viewport()->height() / 2.0 ? 0 : start.y - 60}, {width / 2, 0}, 1);
}

void Canvas::showSelection() {
    if (!picture() || document_.viewState().selection().empty()) return;
    const int item = itemOf(*picture(), document_.viewState().selection().back());
    if (item < 0) return;
    const ValueRef tensor = document_.viewState().selection().back().value;
    const QRectF box = toQt(picture()->geometry().boxes[item]);
    if (scale() < 0.5) return place(box.center(), QRectF(viewport()->rect()).center(), 1);
    // A tensor is the edge below its producer, so leave room for where it leads.
    ensureVisible(box.adjusted(0, 0, 0, tensor == kNone ? 0 : 70));
}

}  // namespace scalpel
