#include "core/proof/diff.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/analysis/catalogue.h"
#include "core/analysis/labels.h"
#include "core/base/text.h"
#include "core/io/encode.h"
#include "core/model/address.h"
#include "core/model/blob_compare.h"
#include "core/proof/matching.h"

namespace scalpel {
namespace {

using enum Change::Kind;
using StringList = std::vector<std::string>;

// Empty if they are the same.
std::string describeChange(const Tensor& a, const Tensor& b) {
    if (a.type() != b.type()) return formatted("{} to {}", toString(a.type()), toString(b.type()));
    if (!a.isReadable() || !b.isReadable()) return "its values are not available, and were not compared";
    if (a.strings == b.strings && haveSameBytes(*rawData(a), *rawData(b))) return {};
    return elementCount(a.dims) <= 8 ? formatted("{} to {}", formatValues(a, 8), formatValues(b, 8))
                                     : "its values differ";
}

std::string describeChange(const SparseTensor& a, const SparseTensor& b) {
    if (a.denseType() != b.denseType())
        return formatted("{} to {}", toString(a.denseType()), toString(b.denseType()));
    const auto isSame = [](const TensorPtr& x, const TensorPtr& y) {
        return x && y ? describeChange(*x, *y).empty() : x == y;
    };
    return isSame(a.values, b.values) && isSame(a.indices, b.indices) ? "" : "its values differ";
}

bool areEqual(Attribute a, Attribute b) {
    if (a.tensor && b.tensor) return describeChange(*a.tensor, *b.tensor).empty();
    a.other = b.other = {};
    return (a.graph && b.graph) || encodeAttribute(a).flatten() == encodeAttribute(b).flatten();
}

class Differ {
public:
    Differ(const Snapshot& earlier, const Snapshot& later, const Progress& progress)
        : a_(earlier.index()),
          b_(later.index()),
          shapesA_(earlier.shapes(progress)),
          shapesB_(later.shapes(progress)),
          progress_(progress),
          matching_(matchModels(a_, b_)),
          later_(a_.nodes().size(), kNone) {
        for (NodeRef node = 0; node < std::ssize(b_.nodes()); ++node) {
            if (matching_.nodes[node] != kNone) later_[matching_.nodes[node]] = node;
        }
    }

    std::vector<Change> run() {
        compareHeaders();
        compareInterface("input", &Graph::inputs);
        compareInterface("output", &Graph::outputs);
        for (NodeRef node = 0; node < std::ssize(b_.nodes()); ++node) {
            progress_.report(node, b_.nodes().size());
            const Node& entry = *b_.node(node).node;
            if (matching_.nodes[node] != kNone) compareNodes(matching_.nodes[node], node);
            if (matching_.nodes[node] == kNone && !constantValue(entry))
                changes_.push_back({Added, "node", std::string(nodeLabel(entry)), locate(b_, node), node});
        }
        for (NodeRef node = 0; node < std::ssize(a_.nodes()); ++node) {
            const Node& entry = *a_.node(node).node;
            if (later_[node] == kNone && !constantValue(entry))
                changes_.push_back(
                    {Removed, "node", std::string(nodeLabel(entry)), locate(a_, node), neighbourOf(node)});
        }
        compareFunctions();
        compareUnreadWeights(a_, b_, Removed);
        compareUnreadWeights(b_, a_, Added);
        return std::move(changes_);
    }

private:
    static std::string locate(const ModelIndex& index, NodeRef node) {
        const ScopeRef scope = index.node(node).scope;
        return describe(*index.node(node).node) +
               (scope == kMainScope ? "" : " in " + describeScope(index, scope));
    }

    NodeRef neighbourOf(NodeRef removed) const {
        for (const ValueRef output : a_.node(removed).outputs) {
            for (const Use& use : output == kNone ? std::span<const Use>() : a_.value(output).uses) {
                if (later_[use.reader] != kNone) return later_[use.reader];
            }
        }
        return kNone;
    }

    void compareHeaders() {
        const auto compare = [&](const char* name, const auto& text) {
            const std::string before = text(*a_.model());
            const std::string after = text(*b_.model());
            if (before != after)
                changes_.push_back({Changed, "model", name,
                                    formatted("the {}: {} to {}", name, elide(quote(before), 100),
                                              elide(quote(after), 100))});
        };
        compare("IR version", [](const Model& model) { return std::to_string(model.irVersion); });
        compare("opsets", [](const Model& model) { return describeOpsets(model.opsets); });
        compare("metadata", [](const Model& model) {
            std::set<std::string> entries;
            for (const KeyValue& entry : model.metadata) entries.insert(entry.key + "=" + entry.value);
            return join(StringList(entries.begin(), entries.end()), ", ");
        });
    }

    bool isSameValue(ValueRef first, ValueRef second) const {
        if (first == kNone || second == kNone) return first == second;
        if (!a_.value(first).isDefined() && !b_.value(second).isDefined())
            return a_.value(first).name == b_.value(second).name;
        return matching_.values[second] == first;
    }

    bool returnSame(ScopeRef first, ScopeRef second, NodeRef owner = kNone) {
        return std::ranges::equal(
            a_.scope(first).outputs, b_.scope(second).outputs,
            [&](ValueRef p, ValueRef q) { return compareWeights(p, q, owner) || isSameValue(p, q); });
    }

    // Their nodes are compared with all the others.
    void compareFunctions() {
        for (ScopeRef ref = 1; ref < std::ssize(b_.scopes()); ++ref) {
            const Scope& scope = b_.scope(ref);
            const ScopeRef old = scope.owner == kNone ? findScope(a_, scope.address) : kNone;
            if (old == kNone || !a_.scope(old).function) continue;
            StringList parts;
            compareAttributes({.attributes = a_.scope(old).function->defaults},
                              {.attributes = scope.function->defaults}, parts);
            const auto placeOf = [&](ValueRef input) { return matching_.values[input]; };
            if (!std::ranges::equal(a_.scope(old).inputs, scope.inputs, {}, {}, placeOf))
                parts.emplace_back("it takes other inputs");
            if (!returnSame(old, ref)) parts.emplace_back("it returns other tensors");
            if (!parts.empty())
                changes_.push_back(
                    {Changed, "model", scope.address, describeScope(b_, ref) + ": " + join(parts, "; ")});
        }
    }

    void compareInterface(std::string_view subject, std::vector<ValueInfo> Graph::* list) {
        const std::vector<ValueInfo>& first = a_.model()->graph.get()->*list;
        const std::vector<ValueInfo>& second = b_.model()->graph.get()->*list;
        std::vector<bool> isKept(first.size());
        std::vector<ptrdiff_t> order;
        const auto valueOf = [&](const ValueInfo& other) { return a_.lookUp(kMainScope, other.name); };
        std::vector listed(a_.values().size(), first.end());
        for (ptrdiff_t i = std::ssize(first) - 1; i >= 0; --i) listed[valueOf(first[i])] = first.begin() + i;
        const auto entryOf = [&](ValueRef value) { return value == kNone ? first.end() : listed[value]; };
        for (const ValueInfo& info : second) {
            const ValueRef value = b_.lookUp(kMainScope, info.name);
            if (list == &Graph::inputs && b_.constant(value)) continue;
            auto old = entryOf(valueOf(info));
            if (old == first.end()) old = entryOf(matching_.values[value]);
            if (old != first.end() && old->name != info.name &&
                std::ranges::contains(second, old->name, &ValueInfo::name))
                old = first.end();
            const std::string what = formatted("the {} {}", subject, quote(info.name));
            if (old == first.end()) {
                changes_.push_back(
                    {Added, subject, info.name, what + ", " + toString(info.type), kNone, value});
                continue;
            }
            isKept[order.emplace_back(old - first.begin())] = true;
            StringList parts;
            if (old->name != info.name) parts.push_back("it was called " + quote(old->name));
            if (old->type != info.type)
                parts.push_back(formatted("{} to {}", toString(old->type), toString(info.type)));
            if (!compareWeights(valueOf(*old), value) && !isSameValue(valueOf(*old), value))
                parts.emplace_back("another node makes it");
            if (!parts.empty())
                changes_.push_back(
                    {Changed, subject, info.name, what + ": " + join(parts, "; "), kNone, value});
        }
        for (size_t i = 0; i < first.size(); ++i) {
            if (!isKept[i] && (list != &Graph::inputs || !a_.constant(a_.lookUp(kMainScope, first[i].name))))
                changes_.push_back(
                    {Removed, subject, first[i].name, formatted("the {} {}", subject, quote(first[i].name))});
        }
        if (!std::ranges::is_sorted(order))
            changes_.push_back(
                {Changed, "model", formatted("{}s", subject), formatted("the order of the {}s", subject)});
    }

    // Whether both are weights.
    bool compareWeights(ValueRef first, ValueRef second, NodeRef reader = kNone) {
        const TensorPtr before = a_.storedValue(first);
        const TensorPtr after = b_.storedValue(second);
        const bool areSparse =
            first != kNone && second != kNone && a_.value(first).sparse && b_.value(second).sparse;
        if (!areSparse && (!before || !after)) return false;
        if (!comparedWeights_.emplace(first, second).second) return true;
        const std::string change = areSparse
                                       ? describeChange(*a_.value(first).sparse, *b_.value(second).sparse)
                                       : describeChange(*before, *after);
        const std::string name(b_.value(second).name);
        if (!change.empty())
            changes_.push_back({Changed, "weight", name, formatted("the weight {}: {}", quote(name), change),
                                reader, second});
        return true;
    }

    static void compareAttributes(const Node& first, const Node& second, StringList& parts) {
        for (const Attribute& attribute : second.attributes) {
            const Attribute* old = first.attribute(attribute.name);
            if (!old || !areEqual(*old, attribute))
                parts.push_back(formatted("{} {} to {}", printable(attribute.name),
                                          old ? summarise(*old, 8) : "unset", summarise(attribute, 8)));
        }
        for (const Attribute& old : first.attributes) {
            if (!second.attribute(old.name))
                parts.push_back(formatted("{} {} to unset", printable(old.name), summarise(old, 8)));
        }
    }

    void compareNodes(NodeRef first, NodeRef second) {
        const IndexedNode& x = a_.node(first);
        const IndexedNode& y = b_.node(second);
        StringList parts;
        if (qualifiedOp(*x.node) != qualifiedOp(*y.node)) parts.push_back("it was " + qualifiedOp(*x.node));
        compareAttributes(*x.node, *y.node, parts);
        const auto nameIn = [](const ModelIndex& index, ValueRef value) {
            return value == kNone ? "nothing" : quote(index.value(value).name);
        };
        for (size_t slot = 0; slot < std::max(x.inputs.size(), y.inputs.size()); ++slot) {
            if (compareWeights(x.input(slot), y.input(slot), second) ||
                isSameValue(x.input(slot), y.input(slot)))
                continue;
            parts.push_back(formatted(
                "{} reads {} in place of {}", lookUpOperator(*y.node, b_.opsets(y.scope))->inputName(slot),
                nameIn(b_, y.input(slot)),
                nameIn(a_, x.input(slot)) == nameIn(b_, y.input(slot)) ? "another tensor of that name"
                                                                       : nameIn(a_, x.input(slot))));
        }
        if (x.outputs.size() != y.outputs.size())
            parts.push_back(formatted("{} to {}", x.outputs.size(), counted(y.outputs.size(), "result")));
        if (x.output(0) != kNone && y.output(0) != kNone &&
            shapesA_.fact(x.output(0)).element != shapesB_.fact(y.output(0)).element)
            parts.push_back(formatted("{} to {}", toString(shapesA_.fact(x.output(0)).element),
                                      toString(shapesB_.fact(y.output(0)).element)));
        for (const ScopeRef body : y.bodies) {
            const ScopeRef old = a_.body(first, b_.scope(body).attribute->name);
            if (old != kNone && !returnSame(old, body, second))
                parts.push_back(
                    formatted("its {} returns other tensors", printable(b_.scope(body).attribute->name)));
        }
        if (!parts.empty())
            changes_.push_back({Changed, "node", std::string(nodeLabel(*y.node)),
                                locate(b_, second) + ": " + join(parts, "; "), second});
    }

    void compareUnreadWeights(const ModelIndex& own, const ModelIndex& other, Change::Kind kind) {
        for (const TensorPtr& tensor : own.model()->graph->initializers) {
            const ValueRef value = own.lookUp(kMainScope, tensor->name);
            const ValueRef twin = other.lookUp(kMainScope, tensor->name);
            if (!own.value(value).uses.empty() || own.value(value).isOutput) continue;
            if (!(kind == Added ? compareWeights(twin, value) : compareWeights(value, twin)))
                changes_.push_back({kind, "weight", tensor->name,
                                    formatted("the weight {}, which nothing reads", quote(tensor->name))});
        }
    }

    const ModelIndex& a_;
    const ModelIndex& b_;
    const Shapes& shapesA_;
    const Shapes& shapesB_;
    const Progress& progress_;
    Matching matching_;
    std::vector<NodeRef> later_;
    std::set<std::pair<ValueRef, ValueRef>> comparedWeights_;
    std::vector<Change> changes_;
};

}  // namespace

std::string_view toString(Change::Kind kind) {
    return kind == Added ? "added" : kind == Removed ? "removed" : "changed";
}

std::vector<Change> diffModels(const Snapshot& earlier, const Snapshot& later, const Progress& progress) {
    return Differ(earlier, later, progress).run();
}

}  // namespace scalpel
