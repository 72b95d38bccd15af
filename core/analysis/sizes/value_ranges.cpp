#include "core/analysis/sizes/value_ranges.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/analysis/shapes/control_flow.h"
#include "core/analysis/sizes/interval_rules.h"

// Abstract interpretation over intervals. Dimensions count as bounded wherever they come from: if one is not,
// the operator that made it is the one to report. A loop is repeated until its carried values settle, and a
// side that keeps moving is widened.

namespace scalpel {
namespace {

constexpr size_t kMostRepeatedVisits = 2'000'000;

using Arguments = std::vector<Intervals>;

bool ignoresValues(const IndexedNode& entry) {
    return entry.is("Shape") || entry.is("Size");
}

// By ValueRef. Subgraphs and functions are traced whole, so all that they read counts too.
std::vector<bool> findNeeded(const ModelIndex& index, std::vector<ValueRef> open) {
    for (const IndexedNode& entry : index.nodes()) {
        if (entry.scope == kMainScope && entry.bodies.empty() && entry.callee == kNone) continue;
        for (const auto* values : {&entry.inputs, &entry.captures, &entry.outputs})
            open.append_range(*values);
    }
    for (const Scope& scope : index.scopes() | std::views::drop(1)) open.append_range(scope.values);
    std::vector<bool> isNeeded(index.values().size());
    while (!open.empty()) {
        const ValueRef value = open.back();
        open.pop_back();
        if (value == kNone || isNeeded[value]) continue;
        isNeeded[value] = true;
        const NodeRef producer = index.value(value).producer;
        if (producer != kNone && !ignoresValues(index.node(producer)))
            open.append_range(index.node(producer).inputs);
    }
    return isNeeded;
}

// Where(Less(a, b), a, b) is how a Min of integers is written below opset 12.
std::string_view effectiveOp(const ModelIndex& index, const IndexedNode& entry) {
    const bool isWhere = entry.is("Where") && entry.input(0) != kNone;
    const NodeRef producer = isWhere ? index.value(entry.input(0)).producer : kNone;
    if (producer == kNone) return entry.op;
    const IndexedNode& test = index.node(producer);
    const bool isLess = test.op.starts_with("Less");
    const bool sameOrder = test.input(0) == entry.input(1) && test.input(1) == entry.input(2);
    const bool swapped = test.input(0) == entry.input(2) && test.input(1) == entry.input(1);
    if ((!isLess && !test.op.starts_with("Greater")) || (!sameOrder && !swapped)) return entry.op;
    return isLess == sameOrder ? "Min" : "Max";
}

class Tracer {
public:
    Tracer(const Shapes& shapes, std::vector<ValueRef> wanted, const Progress& progress,
           EarlierRanges earlier)
        : shapes_(shapes),
          index_(*shapes.index),
          progress_(progress),
          isNeeded_(findNeeded(index_, std::move(wanted))),
          current_(index_.values().size()),
          earlier_(earlier) {
        result_.intervals = IntervalTable(current_.size());
        const ModelIndex* then = earlier.shapes ? earlier.shapes->index.get() : nullptr;
        if (then && haveSameOpsets(*index_.model(), *then->model()) && !then->scope(kMainScope).hasCycle)
            earlierNodes_ = matchNodes(index_, *then);
    }

    ValueRanges run() {
        for (ValueRef ref = 0; ref < std::ssize(index_.values()); ++ref) {
            if (!isNeeded_[ref]) continue;
            current_.set(ref, unknown_);
            const Value& value = index_.value(ref);
            const bool isFed =
                value.input && (index_.isOverridable(ref) || (!value.initializer && !value.sparse));
            if (!value.isDefined() || (isFed && value.scope == kMainScope)) {
                set(ref, {source(ref)});
            } else if (value.producer == kNone && !isFed) {
                set(ref, value.initializer ? constantIntervals(**value.initializer) : Intervals{Interval()});
            }
        }
        traceNodes(kMainScope);
        return std::move(result_);
    }

private:
    Trail addStep(ValueRef value, Trail previous) {
        result_.steps.push_back({value, previous});
        return static_cast<Trail>(result_.steps.size() - 1);
    }

    Interval source(ValueRef value) {
        return anyValue(shapes_.fact(value).element, addStep(value, kNoTrail));
    }

    void set(ValueRef value, Intervals intervals) {
        if (value == kNone) return;
        // Shape inference knows the elements that are numbers or formulas in the input dimensions.
        const Fact& fact = shapes_.fact(value);
        if (fact.values && !fact.values->empty() && !fact.isAssumed) {
            if (intervals.size() != fact.values->size())
                intervals.assign(fact.values->size(), hull(intervals));
            for (auto [x, known] : std::views::zip(intervals, *fact.values)) {
                if (const auto number = known.number())
                    x = {static_cast<double>(*number), static_cast<double>(*number)};
                if (!known.hasUnknowns()) x = settle({x.low, x.high});
            }
        }
        Trail last = kNoTrail;
        Trail extended = kNoTrail;
        for (Interval& x : intervals) {
            if (!x.isRunTime() || result_.steps[x.trail].value == value) continue;
            if (std::exchange(last, x.trail) != x.trail) extended = addStep(value, x.trail);
            x.trail = extended;
        }
        const bool isFirst = result_.intervals.view(value).empty();
        result_.intervals.set(value, isFirst ? intervals : hull(result_.intervals[value], intervals));
        current_.set(value, intervals);
    }

    Intervals get(ValueRef value) const { return value == kNone ? Intervals{Interval()} : current_[value]; }

    Arguments getAll(std::span<const ValueRef> values) const {
        return values | std::views::transform([this](ValueRef value) { return get(value); }) |
               std::ranges::to<Arguments>();
    }

    void traceNodes(ScopeRef scope) {
        for (const NodeRef node : index_.scope(scope).order) {
            if (++visits_ % 4096 == 0) progress_.throwIfCancelled();
            const IndexedNode& entry = index_.node(node);
            const auto isNeeded = [this](ValueRef output) { return output != kNone && isNeeded_[output]; };
            if (!entry.bodies.empty() || entry.callee != kNone ||
                std::ranges::any_of(entry.outputs, isNeeded))
                trace(node);
        }
    }

    Arguments traceBody(ScopeRef body, const Arguments& arguments) {
        const Scope& scope = index_.scope(body);
        for (size_t i = 0; i < scope.inputs.size(); ++i) {
            const ValueRef input = scope.inputs[i];
            if (i < arguments.size()) {
                set(input, arguments[i]);
            } else if (!index_.value(input).initializer) {
                set(input, {scope.owner == kNone ? Interval() : source(input)});
            }
        }
        traceNodes(body);
        return getAll(scope.outputs);
    }

    bool mayRepeat() const { return visits_ < index_.nodes().size() + kMostRepeatedVisits; }

    // After finitely many rounds a finite value is still finite.
    static bool widen(Intervals& carried, const Intervals& next, const Interval& rounds, bool isFirstRound) {
        const Intervals joined = hull(carried, next);
        if (joined.size() != carried.size()) carried = {hull(carried)};
        bool changed = false;
        for (auto [x, grown] : std::views::zip(carried, joined)) {
            if (x.contains(grown)) continue;
            changed = true;
            const double far = rounds.lacksCap() ? kUncapped : kLarge;
            const Interval wide{grown.low < x.low ? std::min(grown.low, -far) : x.low,
                                grown.high > x.high ? std::max(grown.high, far) : x.high,
                                blame(grown, rounds)};
            x = isFirstRound ? grown : wide;
        }
        return changed;
    }

    // Loop and Scan. The arguments from `first` on are carried, `count` of them, and fed by the body's
    // results.
    Arguments iterate(const IndexedNode& entry, ScopeRef body, Arguments arguments, size_t first,
                      size_t count) {
        const bool isLoop = entry.node->is("Loop");
        const size_t firstResult = isLoop ? 1 : 0;
        const bool isWhile = isLoop && hasNoTripLimit(entry, current_);
        Interval rounds = isLoop && !isWhile ? hull(arguments[0]) : Interval();
        const bool settlesByRounds = isWorthIterating(index_, body) && mayRepeat();
        for (size_t i = first; i < first + count && !settlesByRounds; ++i) {
            arguments[i] = {{-kUncapped, kUncapped, addStep(index_.scope(body).inputs[i], kNoTrail)}};
        }
        Arguments results;
        for (int round = 0;; ++round) {
            if (isLoop) arguments[0] = {{0, std::max(rounds.high, 0.0), rounds.trail}};
            if (isLoop) arguments[1] = {{0, 1, hull(arguments[1]).trail}};
            results = traceBody(body, arguments);
            bool changed = isWhile && !rounds.lacksCap() && !results.empty() && hull(results[0]).isRunTime();
            if (changed) rounds = {0, kUncapped, hull(results[0]).trail};
            for (size_t i = 0; i < count && firstResult + i < results.size(); ++i) {
                changed |= widen(arguments[first + i], results[firstResult + i], rounds, round == 0);
            }
            if (!changed || !settlesByRounds) break;
        }
        Arguments outputs(std::from_range, arguments | std::views::drop(first) | std::views::take(count));
        for (const Intervals& stacked : results | std::views::drop(firstResult + count))
            outputs.push_back({hull(stacked)});
        return outputs;
    }

    Arguments traceControlFlow(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        const Node& node = *entry.node;
        const ScopeRef body = entry.bodies.front();
        Arguments arguments = getAll(entry.inputs);
        const bool fitsBody = arguments.size() == index_.scope(body).inputs.size();
        if (node.is("Loop") && fitsBody && arguments.size() >= 2)
            return iterate(entry, body, arguments, 2, arguments.size() - 2);
        for (Intervals& argument : arguments) argument = {hull(argument)};
        if (node.is("Scan") && fitsBody)
            return iterate(entry, body, arguments, 0, arguments.size() - scannedInputCount(node));
        Arguments outputs;
        for (const ScopeRef branch : entry.bodies) {
            Arguments results = traceBody(branch, node.is("SequenceMap") ? arguments : Arguments());
            for (auto [result, other] : std::views::zip(results, outputs)) result = hull(other, result);
            outputs = std::move(results);
        }
        return node.is("If") || node.is("SequenceMap") ? outputs : Arguments();
    }

    Arguments traceOperator(const IndexedNode& entry) {
        const std::vector<FactPtr> facts = shapes_.factsOf(entry.inputs);
        const Operands in{*entry.node, index_.standardOpset(entry.scope), facts};
        Arguments given(entry.inputs.size());
        std::vector<const Intervals*> inputs(entry.inputs.size());
        for (size_t slot = 0; slot < inputs.size(); ++slot) {
            const ValueRef input = entry.inputs[slot];
            if (input != kNone) inputs[slot] = &(given[slot] = isNeeded_[input] ? current_[input] : unknown_);
        }
        Arguments outputs;
        for (const ValueRef output : entry.outputs) {
            if (output == kNone) {
                outputs.emplace_back();
            } else if (entry.node->op.starts_with("RandomNormal")) {
                outputs.push_back({source(output)});
            } else if (entry.node->op.starts_with("RandomUniform")) {
                outputs.push_back(
                    {{entry.node->real("low", 0), entry.node->real("high", 1), source(output).trail}});
            } else {
                outputs.push_back(inferIntervals({in, inputs, effectiveOp(index_, entry)}, outputs.size(),
                                                 shapes_.fact(output)));
            }
        }
        return outputs;
    }

    // A trail is a number in one result only, so what has one is traced again.
    bool reuse(NodeRef ref) {
        if (earlierNodes_.empty() || earlierNodes_[ref] == kNone) return false;
        const ModelIndex& lastIndex = *earlier_.shapes->index;
        const IntervalTable& last = earlier_.ranges->intervals;
        const IndexedNode& entry = index_.node(ref);
        const IndexedNode& before = lastIndex.node(earlierNodes_[ref]);
        const auto isPlain = [](const IndexedNode& node) {
            return node.scope == kMainScope && node.bodies.empty() && node.callee == kNone;
        };
        const auto wasFixed = [&](ValueRef value) {
            return value == kNone || (!last.view(value).empty() &&
                                      std::ranges::none_of(last.view(value), &Interval::isRunTime));
        };
        const auto isAsBefore = [&](ValueRef now, ValueRef then) {
            return now == kNone ||
                   (wasFixed(then) && std::ranges::equal(current_.view(now), last.view(then)));
        };
        if (!isPlain(entry) || !isPlain(before) || !std::ranges::all_of(before.outputs, wasFixed) ||
            !shapes_.agreeWith(*earlier_.shapes, entry.inputs, before.inputs) ||
            !shapes_.agreeWith(*earlier_.shapes, entry.outputs, before.outputs) ||
            !(std::ranges::equal(entry.inputs, before.inputs, isAsBefore) || ignoresValues(entry)) ||
            effectiveOp(index_, entry) != effectiveOp(lastIndex, before))
            return false;
        for (const auto [now, then] : std::views::zip(entry.outputs, before.outputs)) {
            if (now == kNone) continue;
            current_.set(now, last.view(then));
            result_.intervals.set(now, last.view(then));
        }
        return true;
    }

    void trace(NodeRef ref) {
        if (reuse(ref)) return;
        const IndexedNode& entry = index_.node(ref);
        Arguments outputs;
        if (entry.callee == kNone) {
            outputs = entry.bodies.empty() ? traceOperator(entry) : traceControlFlow(ref);
        } else if (!std::ranges::contains(calls_, entry.callee) && calls_.size() < kDeepestCall &&
                   mayRepeat()) {
            calls_.push_back(entry.callee);
            outputs = traceBody(entry.callee, getAll(entry.inputs));
            calls_.pop_back();
        }
        for (size_t i = 0; i < entry.outputs.size(); ++i) {
            const ValueRef output = entry.outputs[i];
            if (output != kNone)
                set(output, i < outputs.size() ? std::move(outputs[i]) : Intervals{source(output)});
        }
    }

    const Shapes& shapes_;
    const ModelIndex& index_;
    const Progress& progress_;
    const Intervals unknown_ = {Interval()};
    std::vector<bool> isNeeded_;
    IntervalTable current_;  // In the running call or iteration.
    EarlierRanges earlier_;
    std::vector<NodeRef> earlierNodes_;  // By NodeRef. Empty if nothing can be kept.
    ValueRanges result_;
    std::vector<ScopeRef> calls_;
    size_t visits_ = 0;
};

}  // namespace

std::vector<ValueRef> ValueRanges::path(Trail trail) const {
    std::vector<ValueRef> values;
    for (; trail != kNoTrail; trail = steps[trail].previous) values.push_back(steps[trail].value);
    // A loop passes the same tensors more than once.
    std::vector<ValueRef> once;
    std::vector<bool> seen(intervals.size());
    for (const ValueRef value : values) {
        if (!seen[value]) once.push_back(value);
        seen[value] = true;
    }
    std::ranges::reverse(once);
    return once;
}

ValueRanges traceValueRanges(const Shapes& shapes, std::vector<ValueRef> wanted, const Progress& progress,
                             EarlierRanges earlier) {
    return Tracer(shapes, std::move(wanted), progress, earlier).run();
}

bool hasNoTripLimit(const IndexedNode& loop, const IntervalTable& intervals) {
    if (loop.input(0) == kNone) return true;
    const Interval trips = hull(intervals[loop.input(0)]);
    return !trips.isRunTime() && isNoCap(trips.low, ElementType::Int64);
}

}  // namespace scalpel
