#include "core/rewrite/builder.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/rewrite/imports.h"

namespace scalpel {
namespace {

using Kind = InsertionPoint::Kind;

std::optional<size_t> slotOf(const OperatorInfo& schema, std::string_view operand) {
    const auto input = std::ranges::find(schema.inputs, operand, &OperandInfo::name);
    if (input == schema.inputs.end()) return std::nullopt;
    return input - schema.inputs.begin();
}

}  // namespace

InsertionPoint startOf(ScopeRef scope) {
    return {Kind::First, scope};
}

InsertionPoint beforeNode(const ModelIndex& index, NodeRef node) {
    return {Kind::Before, index.node(node).scope, node};
}

InsertionPoint afterNode(const ModelIndex& index, NodeRef node) {
    return {Kind::After, index.node(node).scope, node};
}

InsertionPoint inFragment(Fragment& fragment, ScopeRef destination) {
    return {Kind::InFragment, destination, kNone, &fragment};
}

InsertionPoint afterDefinition(const ModelIndex& index, ValueRef value) {
    return afterDefinitions(index, index.value(value).scope, {&value, 1});
}

InsertionPoint afterDefinitions(const ModelIndex& index, ScopeRef scope, std::span<const ValueRef> values) {
    NodeRef last = kNone;
    for (const ValueRef value : values) {
        if (value != kNone && index.value(value).scope == scope)
            last = std::max(last, index.value(value).producer);
    }
    return last == kNone ? startOf(scope) : afterNode(index, last);
}

Builder::Builder(Draft& draft, InsertionPoint point, Naming naming)
    : draft_(draft), point_(point), naming_(std::move(naming)) {}

Builder Builder::forOperandsOf(Draft& draft, NodeRef reader, std::string role) {
    const std::string stem(nodeAddress(*draft.index().node(reader).node));
    return {draft, beforeNode(draft.index(), reader), {stem, std::move(role)}};
}

std::string Builder::freshName(std::string_view role) const {
    return draft_.freshName(formatted("{}_{}", naming_.stem, role.empty() ? naming_.role : role));
}

std::string Builder::op(const std::string& op, StringList inputs, std::vector<Attribute> attributes,
                        std::string result) {
    if (result.empty()) result = freshName(naming_.role.empty() ? op : naming_.role);
    opWithResults(op, std::move(inputs), std::move(attributes), {result});
    return result;
}

StringList Builder::opWithResults(const std::string& op, StringList inputs, std::vector<Attribute> attributes,
                                  StringList results) {
    Node node{op, std::move(inputs), results, std::move(attributes)};
    if (naming_.nodePrefix) node.name = draft_.freshName(*naming_.nodePrefix + op);
    node.doc = naming_.doc;
    add(std::move(node));
    return results;
}

std::string Builder::cast(const std::string& input, ElementType element, std::string result) {
    return op("Cast", {input}, {castTo(element)}, std::move(result));
}

std::string Builder::constant(const TensorPtr& tensor, std::string_view role) {
    const bool hasRole = !role.empty() || !naming_.role.empty();
    std::string name = freshName(hasRole ? role : "constant");
    define(withName(tensor, name));
    return name;
}

std::string Builder::int64s(const Integers& values, std::string_view role) {
    return constant(makeInt64s(values), role);
}

void Builder::add(Node node) {
    // A graph that only calls functions or custom operators need not have had it.
    if (point_.kind != Kind::InFragment && node.isStandard())
        importOpset(draft_, point_.scope, {"", standardOpsetFor(draft_.index(), point_.scope)});
    switch (point_.kind) {
        case Kind::First: draft_.insertFirst(point_.scope, std::move(node)); break;
        case Kind::Before: draft_.insertBefore(point_.node, std::move(node)); break;
        case Kind::After: draft_.insertAfter(point_.node, std::move(node)); break;
        case Kind::InFragment: point_.fragment->parts.emplace_back(std::move(node)); break;
    }
}

void Builder::define(const TensorPtr& constant, bool isGraphOutput) {
    if (point_.kind == Kind::InFragment) {
        point_.fragment->parts.emplace_back(constant);
        return;
    }
    if (!takesInitializer(draft_.index(), point_.scope, isGraphOutput)) {
        add(constantNode(constant));
        return;
    }
    Graph& graph = draft_.graph(point_.scope);
    graph.initializers.push_back(constant);
    if (draft_.index().model()->irVersion < 4) graph.inputs.push_back({constant->name, constant->type()});
}

bool Builder::takesAsInput(const Node& node, std::string_view operand) const {
    return slotOf(*lookUpOperator(node, draft_.index().opsets(point_.scope)), operand).has_value();
}

void Builder::setIntegers(Node& node, const std::string& operand, const Integers& values) {
    const auto slot = slotOf(*lookUpOperator(node, draft_.index().opsets(point_.scope)), operand);
    if (!slot) {
        node.set(intsAttribute(operand, values));
        return;
    }
    node.inputs.resize(std::max(node.inputs.size(), *slot + 1));
    node.inputs[*slot] = int64s(values, naming_.role.empty() ? operand : naming_.role);
}

bool takesInitializer(const ModelIndex& index, ScopeRef scope, bool isGraphOutput) {
    if (scope == kMainScope) return true;
    const bool isFunctionBody = index.scope(scope).owner == kNone;
    // Below IR version 4 an initializer must be an input too, and a subgraph's inputs count by position.
    return !isFunctionBody && index.model()->irVersion >= 4 && !isGraphOutput;
}

Node constantNode(const TensorPtr& tensor) {
    return {.op = "Constant", .outputs = {tensor->name}, .attributes = {tensorAttribute("value", tensor)}};
}

Attribute castTo(ElementType element) {
    return intAttribute("to", static_cast<int64_t>(element));
}

}  // namespace scalpel
