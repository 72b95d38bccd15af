#include "core/rewrite/pattern.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/io/text_form.h"
#include "core/model/reach.h"
#include "core/model/tensor_values.h"

// The search goes from the root towards the inputs. A pattern's nodes stand producers first, so when a node's
// turn comes, a reader has already bound one of its results, and that names the only candidate. The one
// choice is the order of commutative operands; it is tried on a copy of the bindings, which makes going back
// free.

namespace scalpel {
namespace {

bool isCommutative(const Node& node) {
    return node.inputs.size() == 2 &&
           node.isOneOf({"Add", "Mul", "And", "Or", "Xor", "Equal", "Min", "Max", "Sum", "Mean"});
}

bool isSameOperator(const Node& a, const Node& b) {
    return a.op == b.op && (a.domain == b.domain || (a.isStandard() && b.isStandard()));
}

// A float counts as equal if the pattern's value rounds to it.
bool holdsValuesOf(const Tensor& actual, const Tensor& wanted) {
    const uint64_t count = elementCount(wanted.dims).value_or(0);
    const auto numbers = readNumbers(actual, count);
    auto expected = readNumbers(wanted, count);
    if (expected && isFloat(actual.element) && traits(actual.element).bits >= 16)
        expected = readNumbers(*makeTensor(actual.element, wanted.dims, *expected), count);
    return numbers && numbers == expected;
}

bool areEqual(const Attribute* a, const Attribute* b) {
    return a == b || (a && b && haveSameValue(*a, *b));
}

class Search {
public:
    Search(const ModelIndex& pattern, PatternOptions options, const ModelIndex& index, NodeRef root,
           const Pattern::MayUse& mayUse, const Pattern::Accept& accept)
        : pattern_(pattern),
          options_(options),
          index_(index),
          root_(root),
          mayUse_(mayUse),
          accept_(accept) {}

    bool run() const { return matchNode(static_cast<NodeRef>(pattern_.nodes().size() - 1), root_, {index_}); }

private:
    // Goes on with the pattern's node before this one, or ends the search.
    bool matchEarlier(NodeRef done, const PatternMatch& found) const {
        if (done == 0) return keepsInnerValues(found) && accept_(found);
        for (const std::string& result : pattern_.node(done - 1).node->outputs) {
            const auto bound = found.values.find(result);
            if (bound != found.values.end())
                return matchNode(done - 1, index_.value(bound->second).producer, found);
        }
        return false;
    }

    bool matchNode(NodeRef wanted, NodeRef candidate, PatternMatch found) const {
        if (candidate == kNone || index_.node(candidate).scope != index_.node(root_).scope) return false;
        const IndexedNode& expected = pattern_.node(wanted);
        const IndexedNode& actual = index_.node(candidate);
        if (!isSameOperator(*expected.node, *actual.node) || !mayUse_(candidate)) return false;
        if (!bindResults(expected, actual, found) || !bindAttributes(*expected.node, actual, found))
            return false;

        const auto matchOperands = [&](std::span<const ValueRef> operands) {
            PatternMatch extended = found;
            return bindOperands(expected, operands, extended) && matchEarlier(wanted, extended);
        };
        if (matchOperands(actual.inputs)) return true;
        return isCommutative(*actual.node) && matchOperands(std::array{actual.inputs[1], actual.inputs[0]});
    }

    bool bind(ValueRef wanted, ValueRef actual, PatternMatch& found) const {
        if (wanted == kNone || actual == kNone) return wanted == actual;
        if (const TensorPtr constant = pattern_.constant(wanted)) {
            const TensorPtr given = index_.constant(actual);
            found.values.emplace(pattern_.value(wanted).name, actual);
            return given && holdsValuesOf(*given, *constant);
        }
        const auto [entry, isNew] = found.values.emplace(pattern_.value(wanted).name, actual);
        return entry->second == actual;
    }

    bool bindOperands(const IndexedNode& expected, std::span<const ValueRef> operands,
                      PatternMatch& found) const {
        const size_t count =
            options_.isLoose ? expected.inputs.size() : std::max(expected.inputs.size(), operands.size());
        for (size_t slot = 0; slot < count; ++slot) {
            const ValueRef operand = slot < operands.size() ? operands[slot] : kNone;
            if (!bind(expected.input(slot), operand, found)) return false;
        }
        return true;
    }

    // The number of results is a part of the meaning, as that of a Split says how it splits.
    bool bindResults(const IndexedNode& expected, const IndexedNode& actual, PatternMatch& found) const {
        for (size_t slot = 0; slot < std::max(expected.outputs.size(), actual.outputs.size()); ++slot) {
            if (!bind(expected.output(slot), actual.output(slot), found)) return false;
        }
        return true;
    }

    const Attribute* defaultOf(const IndexedNode& entry, std::string_view name) const {
        // The catalogue keeps its entries for good.
        const OperatorInfo& schema = *lookUpOperator(*entry.node, index_.opsets(entry.scope));
        const auto known = std::ranges::find(schema.attributes, name, &AttributeInfo::name);
        if (known == schema.attributes.end()) return nullptr;
        const std::optional<Attribute>& preset = known->preset;
        return preset ? &*preset : nullptr;
    }

    bool bindAttributes(const Node& expected, const IndexedNode& actual, PatternMatch& found) const {
        for (const Attribute& wanted : expected.attributes) {
            const Attribute* given = actual.node->attribute(wanted.name);
            if (!given) given = defaultOf(actual, wanted.name);
            const Attribute* required = &wanted;
            if (!wanted.reference.empty())
                required = found.attributes.emplace(wanted.reference, given).first->second;
            if (!areEqual(given, required)) return false;
        }
        const auto isExpected = [&](const Attribute& given) {
            return expected.attribute(given.name) || areEqual(&given, defaultOf(actual, given.name));
        };
        return options_.isLoose || std::ranges::all_of(actual.node->attributes, isExpected);
    }

    bool keepsInnerValues(const PatternMatch& found) const {
        if (options_.sharesInnerValues) return true;
        return std::ranges::all_of(pattern_.values(), [&](const Value& inner) {
            if (inner.producer == kNone || inner.isOutput) return true;
            const Value& actual = index_.value(found.value(inner.name));
            return !actual.isOutput && actual.uses.size() == inner.uses.size();
        });
    }

    const ModelIndex& pattern_;
    PatternOptions options_;
    const ModelIndex& index_;
    NodeRef root_;
    const Pattern::MayUse& mayUse_;
    const Pattern::Accept& accept_;
};

ModelPtr parsePattern(std::string_view text) {
    const std::string whole = formatted("<ir_version: 10, opset_import: [\"\" : 1]> pattern {}", text);
    const Result<Model> model = attempt([&] { return parseModelText(whole); });
    if (!model) fail("The pattern cannot be read: {}.", model.error().message);
    return std::make_shared<Model>(*model);
}

void requireOneRoot(const ModelIndex& pattern) {
    const Scope& graph = pattern.scope(kMainScope);
    if (graph.nodes.empty() || pattern.scopes().size() > 1 || graph.order != graph.nodes || graph.hasCycle)
        fail("A pattern has one node or more, producers first, and no subgraphs.");
    if (graph.outputs != pattern.node(graph.nodes.back()).outputs)
        fail("The outputs of a pattern are the results of its last node.");
    if (std::ranges::contains(findUpstream(pattern, kMainScope, graph.outputs), false))
        fail("Every node of a pattern must lead to its outputs.");
    for (const Value& value : pattern.values()) {
        if (!value.isDefined()) fail("Nothing in the pattern makes {}.", quote(value.name));
    }
}

}  // namespace

bool haveSameValue(const Attribute& a, const Attribute& b) {
    // Writers that use proto3 leave out a zero.
    return a.reference == b.reference && a.integer.value_or(0) == b.integer.value_or(0) &&
           a.real.value_or(0) == b.real.value_or(0) && a.text == b.text && a.integers == b.integers &&
           a.reals == b.reals && a.texts == b.texts && a.tensor == b.tensor && a.graph == b.graph;
}

Pattern::Pattern(std::string_view text, PatternOptions options)
    : graph_(parsePattern(text)), options_(options) {
    requireOneRoot(graph_);
}

bool Pattern::mayEndIn(const Node& node) const {
    return isSameOperator(*graph_.nodes().back().node, node);
}

bool Pattern::match(const ModelIndex& index, NodeRef root, const MayUse& mayUse, const Accept& accept) const {
    return Search(graph_, options_, index, root, mayUse, accept).run();
}

}  // namespace scalpel
