#include "core/display/diagram.h"

#include <algorithm>
#include <ranges>

#include "core/analysis/catalogue.h"
#include "core/analysis/labels.h"
#include "core/analysis/shapes/size_names.h"
#include "core/base/text.h"
#include "core/display/badges.h"
#include "core/display/earlier_items.h"
#include "core/display/gathered_pills.h"
#include "core/display/hidden_nodes.h"
#include "core/model/address.h"
#include "core/model/reach.h"

namespace scalpel {
namespace {

using namespace metrics;

constexpr size_t kLongestTitle = 36;
constexpr size_t kLongestRow = 30;
constexpr size_t kLongestLabel = 48;
constexpr size_t kMostRows = 10;
constexpr size_t kMostRecentLabels = 48;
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
            const MeasureText& measure, const Progress& progress, EarlierDiagram earlier)
        : index_(snapshot.index()),
          shapes_(snapshot.shapes(progress)),
          sizes_(snapshot.sizes(progress)),
          scope_(index_.scope(scope)),
          options_(options),
          measure_(measure),
          badges_(findBadges(shapes_, sizes_)),
          hidden_(index_, scope, options.quantisers),
          sizeNames_(snapshot.sizeNames(progress)),
          earlierItems_(shapes_, options, earlier) {
        for (const Clamp& clamp : sizes_.bounded) limits_.insert(clamp.limit);
        diagram_.scope = scope;
        diagram_.options = options;
        diagram_.itemOfNode.assign(index_.nodes().size(), -1);
        diagram_.wireOfValue.assign(index_.values().size(), -1);
        if (!options.expandsAll) return;
        diagram_.items.reserve(scope_.nodes.size());
        diagram_.wires.reserve(scope_.nodes.size());
        diagram_.problem.boxes.reserve(scope_.nodes.size());
        diagram_.problem.nets.reserve(scope_.nodes.size());
        diagram_.problem.links.reserve(2 * scope_.nodes.size());
    }

    Diagram build(std::shared_ptr<const Layers> layers) {
        diagram_.layers = std::move(layers);
        findClosedLayers();
        findFocus();
        gatherPills();
        for (const ValueRef input : scope_.inputs) {
            if (isStored(input) || diagram_.wireOfValue[input] >= 0 || !isInFocus(input)) continue;
            const GatheredPills::Group* group = inputGroups_.groupOf(input);
            addPill(Item::Kind::Input, input, group);
            for (const ValueRef other : group ? std::span(group->values) : std::span<const ValueRef>())
                diagram_.wireOfValue[other] = diagram_.wireOfValue[input];
        }
        for (const NodeRef node : scope_.order) {
            if (diagram_.itemOfNode[node] >= 0 || !isShown_[node] || isShownAsRow(node)) continue;
            if (closedLayerOf(node) < 0) {
                addOperator(node);
            } else {
                addLayer(closedLayerOf(node));
            }
        }
        for (const NodeRef node : scope_.order) {
            if (diagram_.itemOfNode[node] >= 0) connectOperator(node);
        }
        addOutputs();
        for (const ValueRef value : hidden_.results())
            diagram_.wireOfValue[value] = diagram_.wireOfValue[hidden_.sourceOf(value)];
        diagram_.isSelfContained.resize(diagram_.items.size());
        return std::move(diagram_);
    }

private:
    bool isNewOutput(ValueRef output) const {
        return diagram_.scope == kMainScope && options_.originalOutputs &&
               !options_.originalOutputs->contains(index_.value(output).name);
    }

    // Only those that end in closed layers. Beside a node, the reader wants to see which one it is.
    void gatherPills() {
        std::vector<ValueRef> inputs = scope_.inputs;
        std::erase_if(inputs, [&](ValueRef input) {
            const auto isShownAlone = [&](const Use& use) {
                return closedLayerOf(readerInScope(index_, input, use)) < 0;
            };
            return isStored(input) || index_.value(input).isOutput || index_.value(input).uses.empty() ||
                   !isInFocus(input) || std::ranges::any_of(index_.value(input).uses, isShownAlone);
        });
        inputGroups_ = GatheredPills(index_, inputs);
        std::vector<ValueRef> outputs = scope_.outputs;
        std::erase_if(outputs, [&](ValueRef output) {
            const NodeRef producer = index_.value(output).producer;
            return producer == kNone || closedLayerOf(producer) < 0 || isShownAsRow(producer) ||
                   !isInFocus(output) || isNewOutput(output) ||
                   isReadOutside(output, closedLayerOf(producer));
        });
        outputGroups_ = GatheredPills(index_, outputs);
    }

    void addOutputs() {
        std::map<const GatheredPills::Group*, int> pills;
        for (const ValueRef output : scope_.outputs) {
            if (!isInFocus(output)) continue;
            const GatheredPills::Group* group = outputGroups_.groupOf(output);
            if (!group || !pills.contains(group))
                pills[group] =
                    addPill(isNewOutput(output) ? Item::Kind::NewOutput : Item::Kind::Output, output, group);
            connect(output, pills[group]);
        }
    }

    void findClosedLayers() {
        for (const Layer& layer : diagram_.layers->all) {
            const auto own = static_cast<int>(outermostClosed_.size());
            const int outer = layer.parent < 0 ? -1 : outermostClosed_[layer.parent];
            diagram_.isLayerOpen.push_back(options_.isOpen(layer));
            outermostClosed_.push_back(outer >= 0 || options_.isOpen(layer) ? outer : own);
            if (outermostClosed_.back() < 0 && options_.layerStates.contains(layer.key))
                diagram_.framedLayers.push_back(own);
        }
    }

    int closedLayerOf(NodeRef node) const {
        const int layer = diagram_.layers->innermost[node];
        return layer < 0 ? -1 : outermostClosed_[layer];
    }

    void findFocus() {
        std::vector<ValueRef> focus;
        for (const std::string& address : options_.focus) focus.append_range(findValues(index_, address));
        std::erase_if(focus, [&](ValueRef value) { return index_.value(value).scope != diagram_.scope; });
        isShown_.assign(index_.nodes().size(), true);
        if (focus.empty()) return;
        diagram_.isFocused = true;
        isShown_ = findUpstream(index_, diagram_.scope, focus);
        const std::vector<bool> follows = findDownstream(index_, focus);
        for (const NodeRef node : scope_.nodes) isShown_[node] = isShown_[node] || follows[node];
    }

    bool isInFocus(ValueRef ref) const {
        const Value& value = index_.value(ref);
        if (value.producer != kNone) return isShown_[value.producer];
        return !diagram_.isFocused || std::ranges::any_of(value.uses, [&](const Use& use) {
            return isShown_[readerInScope(index_, ref, use)];
        });
    }

    bool isReadOutside(ValueRef value, int layer) const {
        return std::ranges::any_of(index_.value(value).uses, [&](const Use& use) {
            if (hidden_.hides(use.reader)) return isReadOutside(index_.node(use.reader).output(0), layer);
            return closedLayerOf(readerInScope(index_, value, use)) != layer;
        });
    }

    bool isUnread(ValueRef value) const {
        return index_.value(value).uses.empty() && !index_.value(value).isOutput;
    }

    bool isReturned(ValueRef value) const {
        return index_.value(value).isOutput ||
               std::ranges::any_of(index_.value(value).uses, [&](const Use& use) {
                   return hidden_.hides(use.reader) && isReturned(index_.node(use.reader).output(0));
               });
    }

    void addLayer(int index) {
        const Layer& layer = diagram_.layers->all[index];
        const auto box = static_cast<int>(diagram_.items.size());
        std::vector<ValueRef> leaving;
        for (const NodeRef node : layer.nodes) {
            if (!isShown_[node] || isShownAsRow(node)) continue;
            diagram_.itemOfNode[node] = box;
            for (const ValueRef output : index_.node(node).outputs) {
                if (output != kNone && (isReturned(output) || isReadOutside(output, index)))
                    leaving.push_back(output);
            }
        }
        // The outputs of one pill share a wire.
        std::map<const GatheredPills::Group*, ValueRef> firsts;
        std::map<ValueRef, ValueRef> companions;
        std::erase_if(leaving, [&](ValueRef value) {
            const GatheredPills::Group* group = outputGroups_.groupOf(value);
            return group && (companions[value] = firsts.try_emplace(group, value).first->second) != value;
        });
        // What goes on to the next layer leaves in the middle, between what only goes to an output.
        const auto goingOn = std::ranges::stable_partition(
            leaving, [&](ValueRef value) { return !isReadOutside(value, index); });
        std::rotate(leaving.begin() + (goingOn.begin() - leaving.begin()) / 2, goingOn.begin(),
                    leaving.end());
        Item item{.kind = Item::Kind::Layer,
                  .layer = index,
                  .title = layer.name,
                  .rows = summariseBadges(badges_, layer.nodes)};
        item.rows.insert(item.rows.begin(),
                         {Row::Kind::Subgraph, "", counted(layer.operatorCount, "node") + " ›"});
        if (!layer.oddity.empty())
            item.rows.insert(item.rows.begin() + 1, {Row::Kind::Oddity, "", layer.oddity});
        for (const std::string& caption : {layer.summary, layer.type}) {
            if (!caption.empty()) item.rows.insert(item.rows.begin(), {Row::Kind::Caption, "", caption});
        }
        addItem(std::move(item), leaving);
        for (const auto& [value, first] : companions)
            diagram_.wireOfValue[value] = diagram_.wireOfValue[first];
    }

    bool isStored(ValueRef ref) const { return storageOf(index_, hidden_.sourceOf(ref)) != nullptr; }

    // A Constant is shown as a row of its readers, if it has any. A hidden Q or DQ is a row or a mark.
    bool isShownAsRow(NodeRef ref) const {
        if (hidden_.hides(ref)) return true;
        const IndexedNode& entry = index_.node(ref);
        if (!entry.inputs.empty() || !entry.is("Constant") || entry.outputs.size() != 1 ||
            entry.output(0) == kNone)
            return false;
        const Value& value = index_.value(entry.output(0));
        return !value.uses.empty() && !value.isOutput;
    }

    // Most tensors share their shape with many others.
    std::string fittedLabel(ValueRef value) {
        const Fact& fact = shapes_.fact(value);
        if (options_.seenShapes || !fact.dims || !fact.wrappers.empty())
            return elideShape(labelOf(value), kLongestLabel);
        const auto known = std::ranges::find_if(recentLabels_, [&](const auto& entry) {
            return entry.first->element == fact.element && entry.first->dims == fact.dims;
        });
        if (known != recentLabels_.end()) return known->second;
        if (recentLabels_.size() == kMostRecentLabels) recentLabels_.clear();
        return recentLabels_.emplace_back(&fact, elideShape(labelOf(value), kLongestLabel)).second;
    }

    std::string labelOf(ValueRef value) const {
        Type type = sizeNames_.type(value);
        const std::optional<Exprs>& dims = shapes_.fact(value).dims;
        const bool hasGaps = !dims || std::ranges::any_of(*dims, &Expr::hasUnknowns);
        if (!hasGaps || !options_.seenShapes || !options_.seenShapes->contains(value)) return edgeLabel(type);
        type.shape = toShape(options_.seenShapes->at(value));
        return edgeLabel(type) + " (run)";
    }

    std::string constantText(ValueRef ref) const {
        const ValueRef source = hidden_.sourceOf(ref);
        const TensorPtr tensor = index_.storedValue(source);
        const ElementType element =
            shapes_.fact(source == ref ? ref : index_.node(index_.value(ref).producer).input(0)).element;
        const bool isCodes = element != shapes_.fact(ref).element;
        const std::string text = tensor && !isCodes ? summarise(*tensor) : edgeLabel(shapes_.type(source));
        const bool isPlain = element == ElementType::Float || text.starts_with('=');
        return isPlain ? text : formatted("{} {}", text, toString(element));
    }

    std::vector<Row> rowsOf(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        std::vector<Row> rows;
        if (const auto role = diagram_.layers->roles.find(ref);
            role != diagram_.layers->roles.end() && !options_.expandsAll)
            rows.push_back({Row::Kind::Caption, "", role->second});
        std::shared_ptr<const OperatorInfo> info;
        for (size_t slot = 0; slot < entry.inputs.size() && options_.weights; ++slot) {
            const ValueRef input = entry.inputs[slot];
            if (input == kNone || !isStored(input) || (limits_.contains(input) && badges_.contains(ref)))
                continue;
            if (!info) info = lookUpOperator(*entry.node, index_.opsets(entry.scope));
            rows.push_back({Row::Kind::Constant, info->inputName(slot), constantText(input), input});
        }
        for (const Attribute& attribute : entry.node->attributes) {
            if ((options_.attributes || entry.is("Constant") ||
                 (entry.is("Cast") && attribute.name == "to")) &&
                !attribute.graph) {
                rows.push_back(
                    {Row::Kind::Attribute, printable(attribute.name), "= " + summarise(attribute, 6)});
            }
        }
        if (rows.size() > kMostRows) {
            const size_t hidden = rows.size() - kMostRows + 1;
            rows.resize(kMostRows - 1);
            rows.push_back({Row::Kind::Attribute, "", formatted("and {} more", hidden)});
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
        item.width = roundUp(std::max(width + 2 * kPadding, item.layer < 0 ? 56.0 : 160.0));
        item.height =
            kHeader + (item.rows.empty() ? 0 : kRow * static_cast<double>(item.rows.size()) + 2 * kRowInset);
    }

    // The labels of an item's outputs stand right below it, in its own box, where nothing can cross them.
    int addItem(Item item, std::vector<ValueRef> outputs) {
        const auto box = static_cast<int>(diagram_.items.size());
        measureItem(item);
        // A node that nothing reads shows its results, so that they can be wired up.
        const auto isLoose = [this](ValueRef value) { return isUnread(value); };
        std::erase(outputs, kNone);
        if (item.node == kNone || !std::ranges::all_of(outputs, isLoose)) std::erase_if(outputs, isLoose);
        const size_t firstWire = diagram_.wires.size();
        double column = 10;
        bool hasLabel = false;
        for (const ValueRef value : outputs) {
            Wire& wire = diagram_.wires.emplace_back(value);
            const bool isBookkeeping = item.layer >= 0 && diagram_.layers->all[item.layer].isBookkeeping;
            if (outputs.size() <= kMostLabelledOutputs && !isBookkeeping && !outputGroups_.groupOf(value))
                wire.label = fittedLabel(value);
            const Fact& fact = shapes_.fact(value);
            if (!wire.label.empty() && fact.dims && fact.wrappers.empty() &&
                fact.element != ElementType::Float && fact.element != ElementType::Undefined)
                wire.element = toString(fact.element);
            if (!wire.label.empty())
                wire.labelWidth =
                    measure_(wire.element.empty() ? wire.label : wire.label + ' ' + wire.element,
                             TextRole::Label) +
                    6;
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
                                          item.width - 2 * kPadding, item.height, item.isOutput(),
                                          item.layer >= 0});
        diagram_.items.push_back(std::move(item));
        return box;
    }

    int addPill(Item::Kind kind, ValueRef value, const GatheredPills::Group* group = nullptr) {
        Item item{.kind = kind, .value = value, .title = printable(index_.value(value).name)};
        if (group) std::tie(item.title, item.gathered) = std::tie(group->title, group->values);
        const bool isOutput = item.isOutput();
        return addItem(std::move(item), isOutput ? std::vector<ValueRef>() : std::vector{value});
    }

    bool isSelfContained(NodeRef ref) const {
        const IndexedNode& entry = index_.node(ref);
        const auto isDirect = [&](ValueRef input) {
            return input == kNone || hidden_.sourceOf(input) == input;
        };
        // The label of an open size depends on the sizes before it, and on the last run.
        const auto hasPlainWire = [&](ValueRef output) {
            return output != kNone && !isUnread(output) && shapes_.digests[output].hasDims &&
                   !shapes_.digests[output].hasOpenDims;
        };
        return entry.bodies.empty() && entry.callee == kNone && !badges_.contains(ref) &&
               !diagram_.layers->roles.contains(ref) && std::ranges::all_of(entry.inputs, isDirect) &&
               std::ranges::all_of(entry.outputs, hasPlainWire);
    }

    void addOperator(NodeRef ref) {
        diagram_.itemOfNode[ref] = static_cast<int>(diagram_.items.size());
        diagram_.isSelfContained.resize(diagram_.items.size());
        diagram_.isSelfContained.push_back(isSelfContained(ref));
        if (diagram_.isSelfContained.back() && earlierItems_.copy(ref, diagram_)) return;
        const IndexedNode& entry = index_.node(ref);
        const Node& node = *entry.node;
        Item item{.node = ref,
                  .family = entry.callee != kNone ? Family::ControlFlow : familyOf(node),
                  .title = printable(options_.names && !node.name.empty() ? node.name : node.op),
                  .rows = rowsOf(ref)};
        addItem(std::move(item), {std::from_range, entry.outputs});
    }

    void connect(ValueRef read, int item) {
        const ValueRef ref = hidden_.sourceOf(read);
        const NodeRef producer = index_.value(ref).producer;
        const bool isLayer = diagram_.items[item].kind == Item::Kind::Layer;
        if (isLayer && producer != kNone && diagram_.itemOfNode[producer] == item) return;
        if (diagram_.wireOfValue[ref] < 0) {
            const Value& value = index_.value(ref);
            const Item::Kind defined = isStored(ref) ? Item::Kind::Weight : Item::Kind::Captured;
            addPill(value.isDefined() ? defined : Item::Kind::Undefined, ref);
        }
        const bool takesEachOnce = isLayer || !diagram_.items[item].gathered.empty();
        if (takesEachOnce && !linksIntoLayers_.emplace(diagram_.wireOfValue[ref], item).second) return;
        if (ref != read) diagram_.quantisedLinks.insert(static_cast<int>(diagram_.problem.links.size()));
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
    Badges badges_;
    HiddenNodes hidden_;
    const SizeNames& sizeNames_;
    EarlierItems earlierItems_;
    GatheredPills inputGroups_;
    GatheredPills outputGroups_;
    std::vector<int> outermostClosed_;               // By layer: itself, one around it, or -1.
    std::vector<bool> isShown_;                      // By NodeRef.
    std::set<std::pair<int, int>> linksIntoLayers_;  // And into gathered pills.
    std::set<ValueRef> limits_;
    std::vector<std::pair<const Fact*, std::string>> recentLabels_;
    Diagram diagram_;
};

}  // namespace

Diagram buildDiagram(const Snapshot& snapshot, ScopeRef scope, std::shared_ptr<const Layers> layers,
                     const DisplayOptions& options, const MeasureText& measure, const Progress& progress,
                     EarlierDiagram earlier) {
    return Builder(snapshot, scope, options, measure, progress, earlier).build(std::move(layers));
}

}  // namespace scalpel
