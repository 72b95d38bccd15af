#include "ui/canvas/navigation.h"

#include "core/analysis/labels.h"
#include "ui/kit/qt_text.h"

namespace scalpel {
namespace {

using Level = Emphasis::Level;

Selection nodesOf(const Picture& picture, int layer) {
    Selection selection;
    for (const NodeRef node : picture.diagram().layers->all[layer].nodes) selection.push_back({.node = node});
    return selection;
}

int nearestInColumn(const Picture& picture, int from, const std::vector<int>& candidates) {
    if (candidates.empty()) return -1;
    const layout::Point origin = picture.itemRect(from).centre();
    return std::ranges::min(candidates, {}, [&](int item) {
        const layout::Point centre = picture.itemRect(item).centre();
        return std::hypot(centre.x - origin.x, centre.y - origin.y);
    });
}

std::vector<bool> segmentsOnPath(const Picture& picture, const Emphasis& emphasis) {
    const std::vector<layout::Segment>& segments = picture.geometry().segments;
    std::vector<bool> isOnPath(segments.size());
    for (int last = 0; last < std::ssize(segments); ++last) {
        if (segments[last].link < 0 || emphasis.wires[segments[last].net] != Level::OnPath) continue;
        if (emphasis.items[picture.diagram().problem.links[segments[last].link].box] != Level::OnPath)
            continue;
        for (int step = last; step >= 0 && !isOnPath[step]; step = segments[step].previous)
            isOnPath[step] = true;
    }
    return isOnPath;
}

}  // namespace

Selection selectionOf(const Picture& picture, int item) {
    const Item& shown = picture.diagram().items[item];
    if (!shown.gathered.empty())
        return {std::from_range,
                shown.gathered | std::views::transform([](ValueRef value) { return Match{.value = value}; })};
    return shown.layer >= 0 ? nodesOf(picture, shown.layer) : Selection{{shown.node, shown.value}};
}

Selection selectionAt(const Picture& picture, const Hit& hit) {
    const Diagram& diagram = picture.diagram();
    switch (hit.kind) {
        case Hit::Kind::Wire: return {{.value = diagram.wires[hit.index].value}};
        case Hit::Kind::Tag: return {{.value = diagram.wires[picture.geometry().tags[hit.index].net].value}};
        case Hit::Kind::Frame: return nodesOf(picture, hit.index);
        case Hit::Kind::Item: {
            const ValueRef ofRow = hit.row < 0 ? kNone : diagram.items[hit.index].rows[hit.row].value;
            return ofRow == kNone ? selectionOf(picture, hit.index) : Selection{{.value = ofRow}};
        }
        default: return {};
    }
}

void showCut(const Picture& picture, const CutPreview& cut, Emphasis& emphasis) {
    const Diagram& diagram = picture.diagram();
    emphasis.dimmedItems.assign(diagram.items.size(), true);
    for (NodeRef node = 0; node < std::ssize(cut.keptNodes); ++node) {
        if (cut.keptNodes[node] && diagram.itemOfNode[node] >= 0)
            emphasis.dimmedItems[diagram.itemOfNode[node]] = false;
    }
    for (const auto [wire, reader] : diagram.problem.links) {
        const int source = picture.sourceOf(wire);
        if (diagram.items[reader].isOutput())
            emphasis.dimmedItems[reader] = !std::ranges::contains(cut.outputs, diagram.items[reader].value);
        if (diagram.items[source].value != kNone && !emphasis.dimmedItems[reader])
            emphasis.dimmedItems[source] = false;
    }
    for (const auto* ends : {&cut.inputs, &cut.outputs}) {
        for (const ValueRef end : *ends) {
            if (diagram.wireOfValue[end] >= 0) emphasis.wires[diagram.wireOfValue[end]] = Level::Selected;
        }
    }
}

int itemOf(const Picture& picture, const Match& match) {
    if (match.node == kNone) return picture.itemShowing(match.value);
    const int item = picture.diagram().itemOfNode[match.node];
    const ValueRef output = picture.index().node(match.node).output(0);
    return item >= 0 || output == kNone ? item : picture.itemShowing(output);
}

std::vector<int> itemsNearMiddle(const Picture& picture, const QRectF& visible) {
    std::vector<int> items = picture.within(fromQt(visible)).items;
    std::ranges::sort(items, {}, [&](int item) {
        return QLineF(toQt(picture.itemRect(item).centre()), visible.center()).length();
    });
    return items;
}

QPointF topOf(const layout::Rect& rect) {
    return {rect.centre().x, rect.y};
}

void showMarks(const Picture& picture, const std::map<NodeRef, Mark>& marks, Emphasis& emphasis) {
    for (const auto& [node, mark] : marks) {
        int item = picture.diagram().itemOfNode[node];
        // A hidden Q or DQ passes its mark to the node before it.
        const ValueRef result = picture.index().node(node).output(0);
        if (item < 0 && result != kNone && picture.diagram().wireOfValue[result] >= 0)
            item = picture.itemShowing(result);
        if (item < 0 || picture.diagram().items[item].kind == Item::Kind::Input) continue;
        Mark& shown = emphasis.marks.try_emplace(item, mark).first->second;
        if (mark.heat > shown.heat || shown.text.empty()) shown = mark;
    }
}

int counterpart(const Picture& from, int item, const Picture& to) {
    const Item& wanted = from.diagram().items[item];
    const auto& items = to.diagram().items;
    if (wanted.node != kNone) {
        const std::span<const IndexedNode> nodes = to.index().nodes();
        const auto shared = std::ranges::find(nodes, from.index().node(wanted.node).node, &IndexedNode::node);
        const int same = shared == nodes.end() ? -1 : to.diagram().itemOfNode[shared - nodes.begin()];
        if (same >= 0 && items[same].node != kNone) return same;
    }
    const auto found = std::ranges::find_if(items, [&](const Item& other) {
        if (other.kind != wanted.kind) return false;
        if (wanted.layer >= 0)
            return to.diagram().layers->all[other.layer].key == from.diagram().layers->all[wanted.layer].key;
        if (wanted.node == kNone)
            return to.index().value(other.value).name == from.index().value(wanted.value).name;
        const Node& before = *from.index().node(wanted.node).node;
        const Node& after = *to.index().node(other.node).node;
        // Another file has other ids.
        return before.id == after.id || before.outputs == after.outputs ||
               (!before.name.empty() && before.name == after.name);
    });
    return found == items.end() ? -1 : static_cast<int>(found - items.begin());
}

int neighbour(const Picture& picture, const Match& from, Qt::Key key) {
    const int item = itemOf(picture, from);
    if (item < 0) return picture.firstItem();
    const int wire = from.value == kNone ? -1 : picture.diagram().wireOfValue[from.value];
    std::vector<int> candidates;
    if (key == Qt::Key_Up) {
        if (from.value != kNone && picture.diagram().items[item].node != kNone) return item;
        for (const int input : picture.wiresInto(item)) candidates.push_back(picture.sourceOf(input));
    } else if (key == Qt::Key_Down) {
        for (const int output : picture.wiresOutOf(item)) {
            if (wire < 0 || wire == output) candidates.append_range(picture.readersOf(output));
        }
    } else {
        const layout::Rect rect = picture.itemRect(item);
        candidates = picture.within({0, rect.y + 1, picture.geometry().bounds.width, 0}).items;
        std::erase_if(candidates, [&](int other) {
            return other == item || (picture.itemRect(other).x < rect.x) != (key == Qt::Key_Left);
        });
    }
    return nearestInColumn(picture, item, candidates);
}

int otherEndOf(const Picture& picture, int tag) {
    const std::vector<layout::Tag>& tags = picture.geometry().tags;
    int best = -1;
    for (int other = 0; other < std::ssize(tags); ++other) {
        const bool isOpposite =
            tags[other].net == tags[tag].net && (tags[other].reader < 0) != (tags[tag].reader < 0);
        if (isOpposite && (best < 0 || tags[other].rect.y < tags[best].rect.y)) best = other;
    }
    return best;
}

Emphasis emphasise(const Picture& picture, const Selection& selection) {
    const Diagram& diagram = picture.diagram();
    Emphasis emphasis{std::vector<Level>(diagram.items.size()), std::vector<Level>(diagram.wires.size())};
    const auto raise = [](std::vector<Level>& levels, int index, Level level) {
        if (index >= 0) levels[index] = std::max(levels[index], level);
    };
    for (const Match& match : selection) {
        const int item = itemOf(picture, match);
        if (match.node != kNone) {
            raise(emphasis.items, item, Level::Selected);
            continue;
        }
        const int wire = diagram.wireOfValue[match.value];
        raise(emphasis.wires, wire, Level::Selected);
        raise(emphasis.items, item,
              item >= 0 && diagram.items[item].value == match.value ? Level::Selected : Level::Related);
        for (const int reader : wire < 0 ? std::span<const int>() : picture.readersOf(wire)) {
            if (!diagram.items[reader].gathered.empty() && selection.size() > 1)
                raise(emphasis.items, reader, Level::Selected);
        }
        for (const Use& use : picture.index().value(match.value).uses)
            raise(emphasis.items, diagram.itemOfNode[use.reader], Level::Related);
        for (const int reader : wire < 0 ? std::span<const int>() : picture.readersOf(wire))
            raise(emphasis.items, reader, Level::Related);

        const UnboundedSize* size =
            selection.size() == 1 ? picture.snapshot()->sizes().find(match.value) : nullptr;
        for (const ValueRef step : size ? std::span(size->path) : std::span<const ValueRef>()) {
            raise(emphasis.wires, diagram.wireOfValue[step], Level::OnPath);
            raise(emphasis.items, picture.itemShowing(step), Level::OnPath);
        }
    }
    emphasis.pathSegments = segmentsOnPath(picture, emphasis);
    return emphasis;
}

QString toolTipAt(const Picture& picture, const Hit& hit) {
    const Selection selection = selectionAt(picture, hit);
    if (selection.empty()) return {};
    if (selection.size() > 1 && selection.front().node == kNone) return QObject::tr("Click to list them");
    if (selection.size() > 1)
        return hit.kind == Hit::Kind::Frame ? QObject::tr("Double-click to close this layer")
                                            : QObject::tr("Double-click to open this layer");
    const Match* match = &selection.front();
    QStringList lines;
    if (match->node != kNone) {
        const IndexedNode& entry = picture.index().node(match->node);
        lines << toQt(qualifiedOp(*entry.node)) << displayName(entry.node->name);
        if (!entry.node->remark.empty()) lines << QObject::tr("Stays FP32: %1").arg(toQt(entry.node->remark));
        if (!entry.bodies.empty() || entry.callee != kNone) lines << QObject::tr("Double-click to go inside");
    } else {
        lines << displayName(picture.index().value(match->value).name)
              << toQt(toString(picture.snapshot()->shapes().type(match->value)));
        if (hit.kind == Hit::Kind::Tag) lines << QObject::tr("Click to go to the other end");
        if (hit.kind == Hit::Kind::Wire) lines << QObject::tr("Drag it onto a node to connect it");
    }
    lines.removeAll("");
    return plainToolTip(lines.join('\n'));
}

}  // namespace scalpel
