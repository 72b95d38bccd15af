#include "core/rewrite/pattern_search.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/error.h"
#include "core/model/tensor_values.h"

// When a step's turn comes, its link is bound already, and that names the candidates. Each choice is tried on
// a copy of the bindings, which makes going back free.

namespace scalpel {
namespace {

// A pattern with many symmetries could otherwise be tried for ever.
constexpr int kMostTries = 200'000;
constexpr uint64_t kLongestList = 4096;

bool isCommutative(const Node& node) {
    return node.inputs.size() == 2 &&
           node.isOneOf({"Add", "Mul", "And", "Or", "Xor", "Equal", "Min", "Max", "Sum", "Mean"});
}

// To these, a scalar and a vector of one element are much the same. To a Gather they are not.
bool broadcasts(const Node& node) {
    return isCommutative(node) || node.isOneOf({"Sub", "Div", "Pow", "Mod", "Where", "Clip", "PRelu", "Less",
                                                "LessOrEqual", "Greater", "GreaterOrEqual"});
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
    if (!a || !b) return a == b;
    if (!a->tensor || !b->tensor) return haveSameValue(*a, *b);
    return a->tensor->type() == b->tensor->type() && holdsValuesOf(*a->tensor, *b->tensor);
}

// The constant as the attribute of a Constant node would hold it, if one of that kind can.
std::optional<Attribute> asAttribute(const TensorPtr& constant, Attribute::Kind kind) {
    using Kind = Attribute::Kind;
    if (kind == Kind::Tensor) return tensorAttribute("", constant);
    const bool isList = kind == Kind::Floats || kind == Kind::Ints;
    const auto values = readNumbers(*constant, isList ? kLongestList : 1);
    const bool wantsFloats = kind == Kind::Float || kind == Kind::Floats;
    if (!values || values->empty() || isFloat(constant->element) != wantsFloats) return std::nullopt;
    switch (kind) {
        case Kind::Float: return realAttribute("", static_cast<float>(values->front()));
        case Kind::Int: return intAttribute("", static_cast<int64_t>(values->front()));
        case Kind::Floats: return Attribute{.kind = kind, .reals = {values->begin(), values->end()}};
        case Kind::Ints: return intsAttribute("", {values->begin(), values->end()});
        default: return std::nullopt;
    }
}

bool bindReference(std::string_view name, const Attribute* given, PatternMatch& found) {
    const auto [entry, isNew] = found.attributes.try_emplace(name);
    std::optional<Attribute>& bound = entry->second;
    if (isNew && given) bound = *given;
    return areEqual(given, bound ? &*bound : nullptr);
}

class Search {
public:
    explicit Search(const PatternQuery& query)
        : query_(query), pattern_(query.pattern), index_(query.index) {}

    bool run() {
        const PatternMatch nothing{index_, pattern_, std::vector(pattern_.values().size(), kNone),
                                   std::vector(pattern_.nodes().size(), kNone)};
        return tryNode(0, query_.root, nothing);
    }

private:
    bool takeStep(size_t step, const PatternMatch& found) {
        if (step == query_.steps.size()) return keepsInnerValues(found) && query_.accept(found);
        const auto [node, link] = query_.steps[step];
        const Value& bound = index_.value(found.values[link]);
        if (pattern_.value(link).producer == node) return tryNode(step, bound.producer, found);
        return std::ranges::any_of(bound.uses,
                                   [&](const Use& use) { return tryNode(step, use.reader, found); });
    }

    bool tryNode(size_t step, NodeRef candidate, const PatternMatch& found) {
        if (candidate == kNone || index_.node(candidate).scope != index_.node(query_.root).scope)
            return false;
        const NodeRef wanted = query_.steps[step].node;
        const IndexedNode& expected = pattern_.node(wanted);
        const IndexedNode& actual = index_.node(candidate);
        if (!isSameOperator(*expected.node, *actual.node) || !query_.mayUse(candidate)) return false;
        if (std::ranges::contains(found.nodes, candidate)) return false;
        if (++tries_ > kMostTries) fail("The pattern fits in too many ways to try them all.");

        const auto tryOperands = [&](std::span<const ValueRef> operands) {
            PatternMatch extended = found;
            extended.nodes[wanted] = candidate;
            return bindResults(expected, actual, extended) && bindOperands(expected, operands, extended) &&
                   bindAttributes(*expected.node, actual, extended) && takeStep(step + 1, extended);
        };
        if (tryOperands(actual.inputs)) return true;
        return isCommutative(*actual.node) && actual.inputs[0] != actual.inputs[1] &&
               tryOperands(std::array{actual.inputs[1], actual.inputs[0]});
    }

    static bool bind(ValueRef wanted, ValueRef actual, PatternMatch& found) {
        if (wanted == kNone || actual == kNone) return wanted == actual;
        if (found.values[wanted] == kNone) found.values[wanted] = actual;
        return found.values[wanted] == actual;
    }

    bool bindOperand(const Node& reader, ValueRef wanted, ValueRef actual, PatternMatch& found) const {
        if (wanted == kNone || actual == kNone) return wanted == actual;
        const NodeRef producer = pattern_.value(wanted).producer;
        const Node* maker = producer == kNone ? nullptr : pattern_.node(producer).node;
        const bool isConstant = pattern_.value(wanted).initializer || (maker && maker->is("Constant"));
        if (isConstant) return bindConstant(reader, wanted, actual, found);
        // Its own step would tell too, but only after other choices have been tried in vain.
        const NodeRef actualProducer = index_.value(actual).producer;
        if (maker && (actualProducer == kNone || !isSameOperator(*maker, *index_.node(actualProducer).node)))
            return false;
        return bind(wanted, actual, found);
    }

    bool bindConstant(const Node& reader, ValueRef wanted, ValueRef actual, PatternMatch& found) const {
        const TensorPtr given = index_.constant(actual);
        if (!given) return false;
        found.values[wanted] = actual;
        const NodeRef producer = pattern_.value(wanted).producer;
        if (producer != kNone && pattern_.node(producer).node->refersToCaller()) {
            const Attribute& open = pattern_.node(producer).node->attributes.front();
            const std::optional<Attribute> value = asAttribute(given, open.kind);
            return value && bindReference(open.reference, &*value, found);
        }
        const TensorPtr constant = pattern_.constant(wanted);
        if (!constant) return false;
        const bool isOneNumber = broadcasts(reader) && elementCount(constant->dims) == 1U;
        return (isOneNumber || given->dims == constant->dims) && holdsValuesOf(*given, *constant);
    }

    bool bindOperands(const IndexedNode& expected, std::span<const ValueRef> operands,
                      PatternMatch& found) const {
        const size_t count = std::max(expected.inputs.size(), query_.options.isLoose ? 0 : operands.size());
        for (size_t slot = 0; slot < count; ++slot) {
            const ValueRef operand = slot < operands.size() ? operands[slot] : kNone;
            if (!bindOperand(*expected.node, expected.input(slot), operand, found)) return false;
        }
        return true;
    }

    // The number of results is a part of the meaning, as that of a Split says how it splits.
    static bool bindResults(const IndexedNode& expected, const IndexedNode& actual, PatternMatch& found) {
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
            const bool fits = wanted.reference.empty() ? areEqual(given, &wanted)
                                                       : bindReference(wanted.reference, given, found);
            if (!fits) return false;
        }
        const auto isExpected = [&](const Attribute& given) {
            return expected.attribute(given.name) || areEqual(&given, defaultOf(actual, given.name));
        };
        return query_.options.isLoose || std::ranges::all_of(actual.node->attributes, isExpected);
    }

    bool keepsInnerValues(const PatternMatch& found) const {
        if (query_.options.sharesInnerValues) return true;
        for (const Pattern::Step& step : query_.steps) {
            for (const ValueRef result : pattern_.node(step.node).outputs) {
                if (result == kNone || pattern_.value(result).isOutput) continue;
                const Value& actual = index_.value(found.values[result]);
                if (actual.isOutput || actual.uses.size() != pattern_.value(result).uses.size()) return false;
            }
        }
        return true;
    }

    const PatternQuery& query_;
    const ModelIndex& pattern_;
    const ModelIndex& index_;
    int tries_ = 0;
};

}  // namespace

bool isSameOperator(const Node& a, const Node& b) {
    return a.op == b.op && a.overload == b.overload &&
           (a.domain == b.domain || (a.isStandard() && b.isStandard()));
}

bool searchPattern(const PatternQuery& query) {
    return Search(query).run();
}

}  // namespace scalpel
