#include "core/display/picture.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <ranges>

#include "core/model/tensor_walk.h"

namespace scalpel {
namespace {

using layout::Point;
using layout::Rect;
using namespace metrics;

double distance(Point a, Point b) {
    return std::hypot(a.x - b.x, a.y - b.y);
}

Point nearestOn(const layout::Segment& segment, Point point) {
    constexpr int kChords = 24;
    Point best = segment.from;
    for (int i = 0; i < kChords; ++i) {
        const Point a = segment.at(static_cast<double>(i) / kChords);
        const Point b = segment.at(static_cast<double>(i + 1) / kChords);
        const double along = (point.x - a.x) * (b.x - a.x) + (point.y - a.y) * (b.y - a.y);
        const double t = std::clamp(along / std::max(std::pow(distance(a, b), 2), 1e-9), 0.0, 1.0);
        const Point foot{std::lerp(a.x, b.x, t), std::lerp(a.y, b.y, t)};
        if (distance(foot, point) < distance(best, point)) best = foot;
    }
    return best;
}

// Of all but the nodes that the main graphs share.
uint64_t unsharedWeightBytes(const ModelIndex& index, const ModelIndex& other) {
    const Graph& whole = *index.model()->graph;
    Graph graph{.sparseInitializers = whole.sparseInitializers};
    if (whole.initializers != other.model()->graph->initializers) graph.initializers = whole.initializers;
    const std::vector<NodeRef> shared = matchNodes(index, other);
    for (size_t node = 0; node < whole.nodes.size(); ++node) {
        if (shared[node] == kNone || shared[node] >= std::ssize(other.model()->graph->nodes))
            graph.nodes.push_back(whole.nodes[node]);
    }
    Model rest = *index.model();
    rest.graph = std::make_shared<Graph>(std::move(graph));
    return weightBytes(rest);
}

constexpr size_t kRun = 64;

template <class Part, class BoundsOf>
std::vector<Rect> boundsOfRuns(const std::vector<Part>& parts, BoundsOf boundsOf) {
    std::vector<Rect> runs;
    for (const auto run : parts | std::views::chunk(kRun)) {
        Point least{INFINITY, INFINITY};
        Point most{-INFINITY, -INFINITY};
        for (const Rect rect : run | std::views::transform(boundsOf)) {
            least = {std::min(least.x, rect.x), std::min(least.y, rect.y)};
            most = {std::max(most.x, rect.right()), std::max(most.y, rect.bottom())};
        }
        runs.push_back(Rect{least.x, least.y, most.x - least.x, most.y - least.y}.grown(1));
    }
    return runs;
}

template <class Part, class BoundsOf>
std::vector<int> findWithin(const Rect& area, const std::vector<Rect>& runs, const std::vector<Part>& parts,
                            BoundsOf boundsOf) {
    std::vector<int> found;
    for (size_t run = 0; run < runs.size(); ++run) {
        if (!runs[run].touches(area)) continue;
        for (size_t part = run * kRun; part < std::min((run + 1) * kRun, parts.size()); ++part) {
            if (std::invoke(boundsOf, parts[part]).touches(area)) found.push_back(static_cast<int>(part));
        }
    }
    return found;
}

}  // namespace

Picture::Picture(SnapshotPtr snapshot, Diagram diagram, layout::Geometry geometry, uint64_t weightBytes)
    : snapshot_(std::move(snapshot)),
      diagram_(std::move(diagram)),
      geometry_(std::move(geometry)),
      weightBytes_(weightBytes),
      readers_(diagram_.wires.size(),
               [&](const auto& add) {
                   for (const auto [wire, item] : diagram_.problem.links) add(wire, item);
               }),
      wiresIn_(diagram_.items.size(),
               [&](const auto& add) {
                   for (const auto [wire, item] : diagram_.problem.links) add(item, wire);
               }),
      wiresOut_(diagram_.items.size(),
                [&](const auto& add) {
                    for (int wire = 0; wire < std::ssize(diagram_.wires); ++wire) add(sourceOf(wire), wire);
                }),
      itemRuns_(boundsOfRuns(geometry_.boxes, std::identity())),
      tagRuns_(boundsOfRuns(geometry_.tags, &layout::Tag::rect)),
      segmentRuns_(boundsOfRuns(geometry_.segments, &layout::Segment::bounds)) {
    for (const int layer : diagram_.framedLayers | std::views::reverse) addFrame(layer);
}

// The frames inside it exist already.
void Picture::addFrame(int layer) {
    constexpr double kMargin = 6;
    constexpr double kLetterWidth = 7;
    std::set<int> own;
    for (const NodeRef node : diagram_.layers->all[layer].nodes) own.insert(diagram_.itemOfNode[node]);
    own.erase(-1);
    // The pill of an output stands right below the node that makes it, and would otherwise break the frame.
    for (const int item : std::set(own)) {
        for (const int wire : wiresOut_[item]) {
            for (const int reader : readers_[wire]) {
                if (diagram_.items[reader].isOutput() && diagram_.items[reader].gathered.empty())
                    own.insert(reader);
            }
        }
    }
    std::vector<Rect> inside(std::from_range,
                             own | std::views::transform([&](int item) { return geometry_.boxes[item]; }));
    for (const Frame& frame : frames_) {
        if (diagram_.layers->all[frame.layer].parent == layer) inside.push_back(frame.rect);
    }
    if (inside.empty()) return;
    const auto least = [&](const auto& edge) {
        return std::ranges::min(inside | std::views::transform(edge)) - kMargin;
    };
    const auto most = [&](const auto& edge) {
        return std::ranges::max(inside | std::views::transform(edge)) + kMargin;
    };
    const Rect first = std::ranges::min(inside, {}, &Rect::y);
    const double left = least(&Rect::x);
    const Rect title{
        first.x - kMargin, least(&Rect::y) - kLabel,
        3 * kPadding + kLetterWidth * static_cast<double>(diagram_.layers->all[layer].name.size()), kRow + 2};
    frames_.push_back(
        {layer,
         {left, title.y, std::max(most(&Rect::right), title.right()) - left, most(&Rect::bottom) - title.y},
         title});
    if (std::ranges::any_of(
            findWithin(frames_.back().rect, itemRuns_, geometry_.boxes, std::identity()),
            [&](int item) { return !own.contains(item) && itemRect(item).touches(frames_.back().rect); }))
        frames_.back().parts.assign_range(
            own | std::views::transform([&](int item) { return itemRect(item).grown(kMargin - 1); }));
}

Rect Picture::itemRect(int item) const {
    const Item& shown = diagram_.items[item];
    const Rect& box = geometry_.boxes[item];
    return {box.centre().x - shown.width / 2, box.y, shown.width, shown.height};
}

Rect Picture::rowRect(int item, int row) const {
    const Rect body = itemRect(item);
    return {body.x, body.y + kHeader + kRowInset + kRow * row, body.width, kRow};
}

Rect Picture::labelRect(int wire) const {
    const Rect body = itemRect(sourceOf(wire));
    const double width = diagram_.wires[wire].labelWidth;
    return {body.centre().x + diagram_.problem.nets[wire].offset - width / 2, body.bottom() + kLabelDrop,
            width, kLabel};
}

int Picture::itemShowing(ValueRef value) const {
    if (diagram_.wireOfValue[value] >= 0) return sourceOf(diagram_.wireOfValue[value]);
    const Value& entry = index().value(value);
    if (entry.producer != kNone && diagram_.itemOfNode[entry.producer] >= 0)
        return diagram_.itemOfNode[entry.producer];
    for (const Use& use : entry.uses) {
        if (diagram_.itemOfNode[use.reader] >= 0) return diagram_.itemOfNode[use.reader];
    }
    const auto pill = std::ranges::find(diagram_.items, value, &Item::value);
    return pill == diagram_.items.end() ? -1 : static_cast<int>(pill - diagram_.items.begin());
}

int Picture::firstItem() const {
    if (diagram_.items.empty()) return -1;
    return std::ranges::min(std::views::iota(0, static_cast<int>(diagram_.items.size())), {}, [&](int item) {
        const bool isReadInput = diagram_.items[item].kind == Item::Kind::Input && !wiresOut_[item].empty();
        return std::pair(!isReadInput, geometry_.boxes[item].y);
    });
}

Picture::Visible Picture::within(const Rect& area) const {
    return {findWithin(area, itemRuns_, geometry_.boxes, std::identity()),
            findWithin(area, tagRuns_, geometry_.tags, &layout::Tag::rect),
            findWithin(area, segmentRuns_, geometry_.segments, &layout::Segment::bounds)};
}

Hit Picture::hitTest(Point point, double tolerance) const {
    const Visible near = within(Rect{point.x, point.y}.grown(tolerance));
    for (const int item : near.items) {
        for (const int wire : wiresOut_[item]) {
            const Rect label = labelRect(wire);
            if (label.contains(point))
                return {Hit::Kind::Wire, wire, -1, {label.right() - 6, label.centre().y}};
        }
        if (!itemRect(item).contains(point)) continue;
        int row = static_cast<int>(diagram_.items[item].rows.size()) - 1;
        while (row >= 0 && !rowRect(item, row).contains(point)) --row;
        return {Hit::Kind::Item, item, row};
    }
    for (const int tag : near.tags) {
        if (geometry_.tags[tag].rect.contains(point)) return {Hit::Kind::Tag, tag};
    }
    for (const Frame& frame : frames_) {
        if (frame.title.contains(point)) return {Hit::Kind::Frame, frame.layer};
    }
    Hit best;
    for (const int segment : near.segments) {
        const Point foot = nearestOn(geometry_.segments[segment], point);
        if (distance(foot, point) > tolerance) continue;
        tolerance = distance(foot, point);
        best = {Hit::Kind::Wire, geometry_.segments[segment].net, -1, foot};
    }
    return best;
}

PicturePtr makePicture(const SnapshotPtr& snapshot, ScopeRef scope, const DisplayOptions& options,
                       const MeasureText& measure, layout::Engine& engine, const Progress& progress,
                       const PicturePtr& previous) {
    const std::string& address = snapshot->index().scope(scope).address;
    const bool isSameGraph =
        previous && previous->index().scope(previous->diagram().scope).address == address;
    const EarlierDiagram earlier =
        isSameGraph ? EarlierDiagram{previous->snapshot().get(), &previous->diagram()} : EarlierDiagram();
    const bool isAlike = isSameGraph && previous->diagram().scope == scope &&
                         differOnlyInOutputs(*previous->snapshot()->model(), *snapshot->model());
    // The layers need only the index, so they are found while the shapes are.
    auto layers = std::async(isAlike ? std::launch::deferred : std::launch::async, [&] {
        if (isAlike) return earlier.diagram->layers;
        const ModelIndex& index = snapshot->index();
        return std::make_shared<const Layers>(
            isSameGraph ? findLayers(index, scope, earlier.diagram->layers.get(), &previous->index())
                        : findLayers(index, scope));
    });
    snapshot->sizes(progress);
    snapshot->sizeNames(progress);
    const uint64_t bytes = previous ? previous->weightBytes() +
                                          unsharedWeightBytes(snapshot->index(), previous->index()) -
                                          unsharedWeightBytes(previous->index(), snapshot->index())
                                    : weightBytes(*snapshot->model());
    Diagram diagram = buildDiagram(*snapshot, scope, layers.get(), options, measure, progress, earlier);
    layout::Geometry geometry = engine.arrange(diagram.problem, progress);
    return std::make_shared<Picture>(snapshot, std::move(diagram), std::move(geometry), bytes);
}

}  // namespace scalpel
