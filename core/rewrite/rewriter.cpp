#include "core/rewrite/rewriter.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/analysis/foldability.h"
#include "core/model/renaming.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/splice.h"

namespace scalpel {
namespace {

// Below opset 7, broadcasting and the test mode of layers follow other rules.
constexpr int64_t kOldestRewrittenOpset = 7;

bool isRewritable(const Shapes& shapes, NodeRef ref) {
    const IndexedNode& entry = shapes.index->node(ref);
    const Node& node = *entry.node;
    const bool isTooOld = node.isStandard() && !node.is("Identity") &&
                          shapes.index->standardOpset(entry.scope) < kOldestRewrittenOpset;
    const bool holdsGraph = !entry.bodies.empty() || entry.callee != kNone;
    return entry.output(0) != kNone && !isTooOld && !holdsGraph && !node.refersToCaller() &&
           node.doc != kClampDoc && !shapes.problems.contains(ref);
}

bool makes(const Fragment& fragment, const std::string& name) {
    return std::ranges::any_of(fragment.parts, [&](const Fragment::Part& part) {
        const Node* node = std::get_if<Node>(&part);
        return node && std::ranges::contains(node->outputs, name);
    });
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
            built_.parts.clear();
            if (!hidesMisfit[node] && isRewritable(shapes_, node) && rule(*this)) ++rewritten;
        }
    }
    return rewritten;
}

size_t Rewriter::sweep(std::span<const Rule> rules) {
    const auto applies = [this](Rule rule) {
        built_.parts.clear();
        return rule(*this);
    };
    return sweep([&](Rewriter& /*at*/) { return std::ranges::any_of(rules, applies); });
}

size_t Rewriter::sweepBackwards(const std::function<bool(Rewriter&)>& rule) {
    for (const Value& value : index().values())
        readCounts_.push_back(std::ssize(value.uses) + (value.isOutput ? 1 : 0));
    const auto isRead = [&](ValueRef result) { return result != kNone && readCounts_[result] > 0; };
    size_t rewritten = 0;
    const std::vector<bool> hidesMisfit = findNodesHidingMisfits(shapes_);
    for (const Scope& scope : index().scopes() | std::views::reverse) {
        if (scope.hasCycle) continue;
        for (const NodeRef ref : scope.order | std::views::reverse) {
            draft_.progress().throwIfCancelled();
            current_ = ref;
            built_.parts.clear();
            const bool isNeeded = std::ranges::any_of(entry().outputs, isRead);
            const bool isReplaced =
                isNeeded && !hidesMisfit[ref] && isRewritable(shapes_, ref) && rule(*this);
            if (isReplaced || !isNeeded) countReads(node(), -1);
            if (isReplaced) ++rewritten;
        }
    }
    readCounts_.clear();
    return rewritten;
}

void Rewriter::countReads(const Node& reader, int change) {
    if (readCounts_.empty()) return;
    for (const std::string& input : reader.inputs) {
        const ValueRef value = index().lookUp(entry().scope, input);
        if (value != kNone) readCounts_[value] += change;
    }
}

bool Rewriter::search(const Pattern& pattern, const Pattern::Accept& accept) {
    const auto mayUse = [this](NodeRef node) { return isRewritable(shapes_, node); };
    return pattern.match(index(), current_, mayUse, [&](const PatternMatch& found) {
        built_.parts.clear();
        return accept(found);
    });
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

const IndexedNode* Rewriter::producer(ValueRef value) const {
    const NodeRef ref = value == kNone ? kNone : index().value(value).producer;
    if (ref == kNone) return nullptr;
    const IndexedNode& found = index().node(ref);
    const bool fits = found.scope == entry().scope && found.node->isStandard() && found.input(0) != kNone;
    return fits && isRewritable(shapes_, ref) ? &found : nullptr;
}

const IndexedNode* Rewriter::producer(ValueRef value, std::initializer_list<std::string_view> ops) const {
    const IndexedNode* found = producer(value);
    return found && found->node->isOneOf(ops) ? found : nullptr;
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
    const std::span<const Use> uses = index().value(value).uses;
    const auto seesIt = [&](const Use& use) {
        return index().lookUp(index().node(use.reader).scope, index().value(equal).name) == equal;
    };
    if (uses.empty() || !std::ranges::all_of(uses, seesIt)) return false;
    rewire(draft_, uses, name(equal));
    redirected_[value] = equal;
    return true;
}

Builder Rewriter::builder() {
    return {draft_, inFragment(built_, entry().scope), {std::string(nodeAddress(node()))}};
}

// Up to the last that is read, and at least the first.
StringList Rewriter::neededResults() const {
    const auto isRead = [&](ValueRef result) {
        return result != kNone && (index().value(result).isOutput || !index().value(result).uses.empty());
    };
    StringList results = node().outputs;
    while (results.size() > 1 && !isRead(entry().outputs[results.size() - 1])) results.pop_back();
    return results;
}

void Rewriter::spliceBuilt() {
    for (const Fragment::Part& part : built_.parts) {
        if (const Node* built = std::get_if<Node>(&part)) countReads(*built, 1);
    }
    splice(draft_, std::array{current_}, std::exchange(built_, {}));
}

bool Rewriter::replaceBy(Node replacement) {
    // A node that has several results already keeps their number, which for a Split is its meaning.
    const bool hasAllResults = replacement.outputs.size() == node().outputs.size();
    replacement.outputs = hasAllResults ? node().outputs : neededResults();
    replacement.id = node().id;
    built_.parts.emplace_back(std::move(replacement));
    spliceBuilt();
    return true;
}

bool Rewriter::replaceResultsBy(const StringList& equals) {
    const StringList results = neededResults();
    if (equals.size() < results.size()) return false;
    Renames renames;
    for (size_t slot = 0; slot < results.size(); ++slot) {
        if (results[slot].empty()) continue;
        const bool takesName =
            makes(built_, equals[slot]) && renames.emplace(equals[slot], results[slot]).second;
        if (!takesName) builder().op("Identity", {equals[slot]}, {}, results[slot]);
    }
    for (Fragment::Part& part : built_.parts) {
        if (Node* built = std::get_if<Node>(&part)) *built = renamed(std::move(*built), renames);
    }
    spliceBuilt();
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
