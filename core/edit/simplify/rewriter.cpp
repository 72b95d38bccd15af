#include "core/edit/simplify/rewriter.h"

#include <algorithm>

#include "core/analysis/foldability.h"
#include "core/edit/constants.h"

namespace scalpel {
namespace {

// Below opset 7, broadcasting and the test mode of layers follow other rules.
constexpr int64_t kOldestRewrittenOpset = 7;

bool isRewritable(const Shapes& shapes, NodeRef ref) {
    const IndexedNode& entry = shapes.index->node(ref);
    const Node& node = *entry.node;
    return node.isStandard() && entry.output(0) != kNone && entry.bodies.empty() && entry.callee == kNone &&
           !node.refersToCaller() && node.doc != kClampDoc && !shapes.problems.contains(ref) &&
           (node.is("Identity") || shapes.index->standardOpset(entry.scope) >= kOldestRewrittenOpset);
}

}  // namespace

size_t Rewriter::sweep(const std::function<bool(Rewriter&)>& rule) {
    size_t rewritten = 0;
    const std::vector<bool> hidesMisfit = findNodesHidingMisfits(shapes_);
    for (const Scope& scope : index().scopes()) {
        if (scope.hasCycle) continue;
        for (const NodeRef node : scope.order) {
            draft_.progress().throwIfCancelled();
            current_ = node;
            if (!hidesMisfit[node] && isRewritable(shapes_, node) && rule(*this)) ++rewritten;
        }
    }
    return rewritten;
}

const Fact& Rewriter::fact(ValueRef value) const {
    static const Fact kNothing;
    if (value == kNone) return kNothing;
    const Fact& known = shapes_.fact(value);
    return known.isAssumed || !known.wrappers.empty() ? kNothing : known;
}

std::optional<Integers> Rewriter::integers(const IndexedNode& reader, size_t slot,
                                           std::string_view attribute) const {
    if (reader.input(slot) != kNone) return fact(reader.input(slot)).staticValues();
    return Integers(std::from_range, reader.node->integers(attribute));
}

std::optional<std::vector<Number>> Rewriter::numbers(ValueRef constant, uint64_t most) const {
    const TensorPtr tensor = index().constant(constant);
    return tensor ? readNumbers(*tensor, most) : std::nullopt;
}

const IndexedNode* Rewriter::producer(ValueRef value, std::initializer_list<std::string_view> ops) const {
    const NodeRef ref = value == kNone ? kNone : index().value(value).producer;
    if (ref == kNone) return nullptr;
    const IndexedNode& found = index().node(ref);
    const bool fits = found.scope == entry().scope && found.node->isOneOf(ops) && found.input(0) != kNone;
    return fits && isRewritable(shapes_, ref) ? &found : nullptr;
}

const IndexedNode* Rewriter::soleProducer(ValueRef value, std::initializer_list<std::string_view> ops) const {
    const IndexedNode* found = producer(value, ops);
    return found && index().value(value).uses.size() == 1 && !index().value(value).isOutput ? found : nullptr;
}

ValueRef Rewriter::resolve(ValueRef value) const {
    const auto found = redirected_.find(value);
    return found == redirected_.end() ? value : found->second;
}

bool Rewriter::redirect(ValueRef value, ValueRef equal) {
    equal = resolve(equal);
    const std::vector<Use>& uses = index().value(value).uses;
    const auto seesIt = [&](const Use& use) {
        return index().lookUp(index().node(use.reader).scope, index().value(equal).name) == equal;
    };
    if (uses.empty() || !std::ranges::all_of(uses, seesIt)) return false;
    for (const Use& use : uses) draft_.node(use.reader).inputs[use.slot] = name(equal);
    redirected_[value] = equal;
    return true;
}

std::string Rewriter::addConstant(const TensorPtr& tensor, std::string_view role) {
    return addOperand(draft_, current_, tensor, role);
}

bool Rewriter::replaceBy(Node replacement) {
    replacement.outputs = {node().outputs.front()};
    replacement.id = node().id;
    draft_.remove(current_);
    draft_.insertAfter(current_, std::move(replacement));
    return true;
}

bool Rewriter::replaceBy(ValueRef equal) {
    if (equal == kNone) return false;
    if (!index().value(entry().output(0)).isOutput) return redirect(entry().output(0), equal);
    // A graph's output keeps its name.
    return !node().is("Identity") &&
           replaceBy({.op = "Identity", .inputs = {name(equal)}, .name = node().name});
}

}  // namespace scalpel
