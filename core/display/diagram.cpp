#include "core/display/diagram.h"

#include <algorithm>
#include <ranges>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/display/labels.h"

namespace scalpel {
namespace {

using namespace metrics;

constexpr size_t kLongestTitle = 36;
constexpr size_t kLongestRow = 30;
constexpr size_t kLongestLabel = 48;
constexpr size_t kMostRows = 10;
constexpr size_t kMostLabelledOutputs = 4;

// Widths come in steps, so that layer 9 and layer 10 of a model give Graphviz the same problem.
double roundUp(double width) {
    return std::ceil(width / 8) * 8;
}

// Generated names share their start, so it is the end that is kept.
std::string tagText(std::string_view name) {
    constexpr size_t kLongestTag = 24;
    if (name.ends_with("_output_0") && name.size() > 12) name.remove_suffix(9);
    return elide(printable(name), kLongestTag);
}

class Builder {
public:
    Builder(const Snapshot& snapshot, ScopeRef scope, const DisplayOptions& options,
            const MeasureText& measure, const Progress& progress)
        : index_(snapshot.index()),
          shapes_(snapshot.shapes(progress)),
          sizes_(snapshot.sizes(progress)),
          scope_(index_.scope(scope)),
          options_(options),
          measure_(measure) {
        diagram_.scope = scope;
        diagram_.itemOfNode.assign(index_.nodes().size(), -1);
        diagram_.wireOfValue.assign(index_.values().size(), -1);
    }

    Diagram build() {
        collectBadges();
        for (const ValueRef input : scope_.inputs) {
            if (!isStored(input) && diagram_.wireOfValue[input] < 0) addPill(Item::Kind::Input, input);
        }
        for (const NodeRef node : scope_.order) {
            if (!isTucked(node)) addOperator(node);
        }
        for (const NodeRef node : scope_.order) {
            if (diagram_.itemOfNode[node] >= 0) connectOperator(node);
        }
        for (const ValueRef output : scope_.outputs) {
            const bool isNew = diagram_.scope == kMainScope && options_.originalOutputs &&
                               !options_.originalOutputs->contains(index_.value(output).name);
            connect(output, addPill(isNew ? Item::Kind::NewOutput : Item::Kind::Output, output));
        }
        return std::move(diagram_);
    }

private:
    bool isStored(ValueRef ref) const {
        const Value& value = index_.value(ref);
        return value.initializer || value.sparse ||
               (value.producer != kNone && index_.node(value.producer).node->is("Constant"));
    }

    // A Constant is shown as a row of its readers, if it has any.
    bool isTucked(NodeRef ref) const {
        const IndexedNode& entry = index_.node(ref);
        if (!entry.node->is("Constant") || entry.outputs.size() != 1 || entry.output(0) == kNone)
            return false;
        const Value& value = index_.value(entry.output(0));
        return !value.uses.empty() && !value.isOutput;
    }

    void addBadge(NodeRef node, const Row& row, std::string_view textOnOwner) {
        // A badge inside a subgraph also shows on the node that holds it.
        Row shown = row;
        for (; node != kNone; node = index_.scope(index_.node(node).scope).owner) {
            std::vector<Row>& rows = badges_[node];
            if (!std::ranges::contains(rows, shown.text, &Row::text)) rows.push_back(shown);
            if (textOnOwner.empty()) return;
            shown.text = textOnOwner;
        }
    }

    // In a model that mostly computes in FP16, or was just converted, the nodes that do not are marked.
    void addPrecisionBadges() {
        std::vector<NodeRef> singles;
        size_t halves = 0;
        bool hasRemarks = false;
        for (NodeRef ref = 0; ref < std::ssize(index_.nodes()); ++ref) {
            const IndexedNode& entry = index_.node(ref);
            const ElementType element =
                entry.output(0) == kNone ? ElementType::Undefined : shapes_.fact(entry.output(0)).element;
            if (element == ElementType::Float16) ++halves;
            hasRemarks |= !entry.node->remark.empty();
            if (element == ElementType::Float && !entry.node->isOneOf({"Cast", "Constant"}))
                singles.push_back(ref);
        }
        if (halves <= singles.size() && !hasRemarks) return;
        for (const NodeRef ref : singles) addBadge(ref, {Row::Kind::Single, "", "FP32"}, "");
    }

    void collectBadges() {
        for (const UnboundedSize& size : sizes_.unbounded) {
            for (const Use& use : size.readers) {
                const auto info = lookUpOperator(*index_.node(use.reader).node,
                                                 index_.opsets(index_.node(use.reader).scope));
                addBadge(use.reader,
                         {Row::Kind::Unbounded, "", "unbounded " + info->inputName(use.slot), size.tensor},
                         "unbounded inside");
            }
        }
        for (const Clamp& clamp : sizes_.bounded) {
            const std::string number = formatBound(shapes_, clamp);
            addBadge(clamp.node, {Row::Kind::Bound, "", "at most " + number, clamp.tensor}, "");
            limits_.insert(clamp.limit);
        }
        addPrecisionBadges();
        for (const auto& [node, problem] : shapes_.problems)
            addBadge(node, {Row::Kind::Problem, "", "inputs do not fit"}, "");
    }

    std::string constantText(ValueRef ref) const {
        const TensorPtr tensor = index_.storedValue(ref);
        return tensor ? summarise(*tensor) : edgeLabel(shapes_.type(ref));
    }

    std::vector<Row> rowsOf(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        std::vector<Row> rows;
        std::shared_ptr<const OperatorInfo> info;
        for (size_t slot = 0; slot < entry.inputs.size() && options_.weights; ++slot) {
            const ValueRef input = entry.inputs[slot];
            if (input == kNone || !isStored(input) || (limits_.contains(input) && badges_.contains(ref)))
                continue;
            if (!info) info = lookUpOperator(*entry.node, index_.opsets(entry.scope));
            rows.push_back({Row::Kind::Constant, info->inputName(slot), constantText(input), input});
        }
        for (const Attribute& attribute : entry.node->attributes) {
            if ((options_.attributes || entry.node->is("Constant")) && !attribute.graph) {
                rows.push_back(
                    {Row::Kind::Attribute, printable(attribute.name), "= " + summarise(attribute, 6)});
            }
        }
        if (rows.size() > kMostRows) {
            const size_t hidden = rows.size() - kMostRows + 1;
            rows.resize(kMostRows - 1);
            rows.push_back({Row::Kind::Attribute, "", std::format("and {} more", hidden)});
        }
        const auto addScope = [&](std::string label, ScopeRef scope) {
            rows.push_back({Row::Kind::Subgraph, std::move(label),
                            counted(index_.scope(scope).nodes.size(), "node") + " ›", kNone, scope});
        };
        for (const ScopeRef body : entry.bodies | std::views::take(kMostRows))
            addScope(printable(index_.scope(body).attribute->name), body);
        if (entry.callee != kNone) addScope("function", entry.callee);
        if (const auto badges = badges_.find(ref); badges != badges_.end()) rows.append_range(badges->second);
        return rows;
    }

    void measureItem(Item& item) const {
        item.title = elide(item.title, kLongestTitle);
        const double decoration = item.kind == Item::Kind::NewOutput ? kIcon : 0;
        double width = measure_(item.title, TextRole::Title) + decoration + (item.node == kNone ? 4 : 0);
        for (Row& row : item.rows) {
            row.label = elide(row.label, kLongestRow);
            row.text = elide(row.text, kLongestRow);
            const double lead =
                row.kind >= Row::Kind::Unbounded ? kIcon : measure_(row.label, TextRole::Row) + kRowGap;
            width = std::max(width, lead + measure_(row.text, TextRole::Row));
        }
        item.width = roundUp(std::max(width + 2 * kPadding, 56.0));
        item.height =
            kHeader + (item.rows.empty() ? 0 : kRow * static_cast<double>(item.rows.size()) + 2 * kRowInset);
    }

    // The labels of an item's outputs stand right below it, in its own box, where nothing can cross them.
    int addItem(Item item, std::vector<ValueRef> outputs) {
        const auto box = static_cast<int>(diagram_.items.size());
        measureItem(item);
        std::erase_if(outputs, [&](ValueRef v) {
            return v == kNone || (index_.value(v).uses.empty() && !index_.value(v).isOutput);
        });
        const size_t firstWire = diagram_.wires.size();
        double column = 10;
        bool hasLabel = false;
        for (const ValueRef value : outputs) {
            Wire& wire = diagram_.wires.emplace_back(value);
            if (outputs.size() <= kMostLabelledOutputs)
                wire.label = elide(edgeLabel(shapes_.type(value)), kLongestLabel);
            if (!wire.label.empty()) wire.labelWidth = measure_(wire.label, TextRole::Label) + 6;
            wire.tagText = tagText(index_.value(value).name);
            diagram_.wireOfValue[value] = static_cast<int>(diagram_.wires.size()) - 1;
            column = std::max(column, wire.labelWidth + 4);
            hasLabel |= !wire.label.empty();
        }
        const auto count = static_cast<double>(outputs.size());
        column = std::ceil(std::min(column, 600 / std::max(count, 1.0) + (hasLabel ? 600 : 0)) * 8) / 8;
        if (outputs.size() > 1)
            item.width = std::max(item.width, roundUp(column * (count - 1) + 2 * kPadding));
        for (size_t i = 0; i < outputs.size(); ++i) {
            const double tagWidth =
                roundUp(measure_(diagram_.wires[firstWire + i].tagText, TextRole::Label) + 2 * kPadding + 4);
            diagram_.problem.nets.push_back(
                {box, std::round(column * (static_cast<double>(i) - (count - 1) / 2)), tagWidth});
        }
        diagram_.problem.boxes.push_back({std::max(item.width, roundUp(column * count)),
                                          item.height + (hasLabel ? kLabelDrop + kLabel : 0),
                                          item.width - 2 * kPadding, item.height, item.isOutput()});
        diagram_.items.push_back(std::move(item));
        return box;
    }

    int addPill(Item::Kind kind, ValueRef value) {
        Item item{.kind = kind, .value = value, .title = printable(index_.value(value).name)};
        const bool isOutput = item.isOutput();
        return addItem(std::move(item), isOutput ? std::vector<ValueRef>() : std::vector{value});
    }

    void addOperator(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        const Node& node = *entry.node;
        Item item{.node = ref,
                  .family = entry.callee != kNone ? Family::ControlFlow : familyOf(node),
                  .title = printable(options_.names && !node.name.empty() ? node.name : node.op),
                  .rows = rowsOf(ref)};
        diagram_.itemOfNode[ref] = addItem(std::move(item), entry.outputs);
    }

    void connect(ValueRef ref, int item) {
        if (diagram_.wireOfValue[ref] < 0) {
            const Value& value = index_.value(ref);
            addPill(!value.isDefined() ? Item::Kind::Undefined
                    : isStored(ref)    ? Item::Kind::Weight
                                       : Item::Kind::Captured,
                    ref);
        }
        diagram_.problem.links.push_back({diagram_.wireOfValue[ref], item});
    }

    void connectOperator(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        for (const ValueRef input : entry.inputs) {
            if (input != kNone && !isStored(input)) connect(input, diagram_.itemOfNode[ref]);
        }
        for (const ValueRef captured : entry.captures) {
            if (!isStored(captured) && !std::ranges::contains(entry.inputs, captured))
                connect(captured, diagram_.itemOfNode[ref]);
        }
    }

    const ModelIndex& index_;
    const Shapes& shapes_;
    const Sizes& sizes_;
    const Scope& scope_;
    const DisplayOptions& options_;
    const MeasureText& measure_;
    std::unordered_map<NodeRef, std::vector<Row>> badges_;
    std::set<ValueRef> limits_;
    Diagram diagram_;
};

}  // namespace

Diagram buildDiagram(const Snapshot& snapshot, ScopeRef scope, const DisplayOptions& options,
                     const MeasureText& measure, const Progress& progress) {
    return Builder(snapshot, scope, options, measure, progress).build();
}

}  // namespace scalpel
