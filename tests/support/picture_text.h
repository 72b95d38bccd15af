#pragma once

#include <sstream>

#include "core/display/picture.h"

namespace scalpel::test {

// All that a picture and its snapshot know, a line for each part, so that two of them can be compared.
class PictureText {
public:
    explicit PictureText(const Picture& picture) {
        addIndex(picture.index());
        addAnalyses(*picture.snapshot());
        addDiagram(picture.diagram());
        for (const layout::Rect& box : picture.geometry().boxes) line("place", box.x, box.y);
        line("weights", picture.weightBytes());
    }

    // The first pair of lines that differ, or nothing.
    std::string differenceFrom(const PictureText& other) const {
        const auto [own, theirs] = std::ranges::mismatch(lines_, other.lines_);
        if (own == lines_.end() && theirs == other.lines_.end()) return {};
        return (own == lines_.end() ? "the end" : *own) + " is not " +
               (theirs == other.lines_.end() ? "the end" : *theirs);
    }

private:
    template <class... Parts>
    void line(const Parts&... parts) {
        std::ostringstream text;
        ((text << parts << ' '), ...);
        lines_.push_back(text.str());
    }

    static std::string list(std::span<const int32_t> numbers) {
        std::string text = "[";
        for (const int32_t number : numbers) text += std::to_string(number) + ',';
        return text + ']';
    }

    void addIndex(const ModelIndex& index) {
        for (const Scope& scope : index.scopes())
            line("graph", scope.address, list(scope.order), list(scope.inputs), list(scope.outputs),
                 list(scope.values), scope.hasCycle);
        for (const IndexedNode& entry : index.nodes())
            line("node", entry.node, list(entry.inputs), list(entry.outputs), list(entry.captures),
                 list(entry.bodies), entry.callee);
        for (const Value& value : index.values()) {
            line("value", value.name, value.producer, value.input, value.initializer, value.stored,
                 value.isOutput, index.lookUp(value.scope, value.name));
            for (const Use& use : value.uses) line("use", value.name, use.reader, use.slot);
        }
    }

    void addAnalyses(const Snapshot& snapshot) {
        const Shapes& shapes = snapshot.shapes();
        for (ValueRef value = 0; value < std::ssize(shapes.facts); ++value) {
            const std::string_view name = snapshot.index().value(value).name;
            const Fact& fact = shapes.fact(value);
            line("fact", name, toString(fact.type()), fact.isAssumed, fact.constant != nullptr);
            for (const Expr& element : fact.values.value_or(Exprs()))
                line("element", name, element.toDim().value.value_or(-1));
            for (const Interval& x : snapshot.sizes().ranges.intervals[value])
                line("range", name, x.low, x.high, list(snapshot.sizes().ranges.path(x.trail)));
        }
        for (const auto& [node, problem] : shapes.problems) line("problem", node, problem);
        for (const UnboundedSize& size : snapshot.sizes().unbounded) line("unbounded", list(size.path));
    }

    void addDiagram(const Diagram& diagram) {
        for (const Layer& layer : diagram.layers->all)
            line("layer", layer.key, layer.name, layer.type, layer.oddity, layer.summary, layer.parent,
                 list(layer.nodes), layer.opensByDefault);
        for (const Item& item : diagram.items) {
            line("item", item.title, item.node, item.value, item.layer, item.width, item.height);
            for (const Row& row : item.rows)
                line("row", item.title, row.label, row.text, row.value, row.scope);
        }
        for (const Wire& wire : diagram.wires)
            line("wire", wire.value, wire.label, wire.element, wire.tagText);
        for (const layout::Net& net : diagram.problem.nets) line("net", net.box, net.offset, net.tagWidth);
        for (const layout::Link& link : diagram.problem.links) line("link", link.net, link.box);
        line("places", list(diagram.itemOfNode), list(diagram.wireOfValue));
    }

    std::vector<std::string> lines_;
};

}  // namespace scalpel::test
