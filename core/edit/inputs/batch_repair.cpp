#include "core/edit/inputs/batch_repair.h"

#include <algorithm>

#include "core/edit/inputs/batch_axis.h"
#include "core/edit/inputs/batch_mover.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/unused.h"

// An exporter that traces at one batch size writes that size into Reshape targets, Resize sizes, indices and
// the tokens that it concatenates. Each round repairs the first such node on every path, and then infers
// shapes again.

namespace scalpel {
namespace {

class Repairer {
public:
    Repairer(Draft& draft, const Shapes& old, int64_t oldSize, BatchOrder order)
        : draft_(draft), old_(old), oldSize_(oldSize) {
        if (order == BatchOrder::Moved) mover_.emplace(draft);
        for (const IndexedNode& entry : old.index->nodes()) oldNodes_.emplace(entry.node->id, &entry);
    }

    BatchRepairs run() {
        for (size_t before = SIZE_MAX; before != repaired_.size(); draft_.commit()) {
            before = repaired_.size();
            const ModelIndex& index = draft_.index();
            std::vector<bool> isStale(index.values().size());
            const auto isAnyStale = [&](std::span<const ValueRef> values) {
                return std::ranges::any_of(values,
                                           [&](ValueRef value) { return value != kNone && isStale[value]; });
            };
            for (const Scope& scope : index.scopes()) {
                for (const NodeRef node : scope.order) {
                    const IndexedNode& entry = index.node(node);
                    if (!isAnyStale(entry.inputs) && !isAnyStale(entry.captures) && !repair(node)) continue;
                    for (const ValueRef output : entry.outputs) {
                        if (output != kNone) isStale[output] = true;
                    }
                }
            }
        }
        return {repaired_.size(), mover_ ? mover_->firstMove() : ""};
    }

private:
    const Fact& fact(ValueRef value) const { return draft_.shapes().fact(value); }
    std::optional<size_t> batchAxis(ValueRef value) const { return findBatchAxis(draft_.shapes(), value); }

    bool repair(NodeRef ref) {
        const IndexedNode& entry = draft_.index().node(ref);
        const auto old = oldNodes_.find(entry.node->id);
        if (old == oldNodes_.end() || repaired_.contains(entry.node->id) || entry.output(0) == kNone)
            return false;
        const bool changed = repairByOperator(ref, *old->second);
        if (changed) repaired_.insert(entry.node->id);
        return changed;
    }

    bool repairByOperator(NodeRef ref, const IndexedNode& old) {
        if (old.node->is("Reshape")) return repairReshape(ref, old);
        if (old.node->is("Resize")) return repairResize(ref);
        if (old.node->is("Concat")) return repairConcat(ref);
        if (old.node->is("Gather")) return repairGather(ref, old);
        return false;
    }

    bool repairReshape(NodeRef ref, const IndexedNode& old) {
        const IndexedNode& entry = draft_.index().node(ref);
        const auto axis = batchAxis(entry.input(0));
        if (!axis || entry.input(1) == kNone) return false;
        const auto oldSource = old_.fact(old.input(0)).staticDims();
        const auto oldResult = old_.fact(old.output(0)).staticDims();
        if (mover_ && oldSource && oldResult && mover_->rewrite(ref, *oldSource, *oldResult)) return true;
        const Exprs source = fact(entry.input(0)).dims.value_or(Exprs());
        const Exprs target = fact(entry.input(1)).values.value_or(Exprs());
        const Exprs from = old_.fact(old.input(0)).dims.value_or(Exprs());
        const Exprs to = old_.fact(old.output(0)).dims.value_or(Exprs());
        if (target.empty() || to.size() != target.size() || from.size() != source.size() ||
            std::ranges::any_of(target, holdsBatch))
            return false;
        const bool zeroCopies = entry.node->integer("allowzero", 0) == 0;
        if (zeroCopies && *axis < target.size() && target[*axis] == 0) return false;
        const size_t place = findResultAxis(from, *axis, to, oldSize_);
        if (target[place] == -1 || !target[place].number()) return false;

        Exprs repaired = target;
        const auto isCopy = [&](size_t i) {
            return i < from.size() && from[i] == to[i] && (i == *axis) == (i == place);
        };
        const auto open = static_cast<size_t>(std::ranges::find(target, Expr(-1)) - target.begin());
        repaired[place] = isCopy(place) && (zeroCopies || open < target.size()) ? 0 : -1;
        if (repaired[place] == -1 && open < target.size()) {
            if (!to[open].number() && !isCopy(open)) return false;
            repaired[open] = to[open].number().value_or(0);
        }
        if (std::ranges::contains(repaired, Expr(0))) draft_.node(ref).erase("allowzero");
        Builder builder = builderAt(ref);
        if (const auto constant = toIntegers(repaired)) {
            draft_.node(ref).inputs[1] = builder.int64s(*constant);
            return true;
        }
        Integers change;
        for (size_t i = 0; i < target.size(); ++i)
            change.push_back((repaired[i] - target[i]).number().value_or(0));
        draft_.node(ref).inputs[1] = builder.op("Add", {entry.node->inputs[1], builder.int64s(change)});
        return true;
    }

    bool repairResize(NodeRef ref) {
        const IndexedNode& entry = draft_.index().node(ref);
        const auto sizes = entry.input(3) == kNone ? std::nullopt : fact(entry.input(3)).values;
        if (batchAxis(entry.input(0)) != 0 || !sizes || sizes->empty() || sizes->front() != oldSize_ ||
            entry.node->attribute("axes"))
            return false;
        Integers others(sizes->size(), 1);
        others[0] = 0;
        Builder builder = builderAt(ref);
        const std::string rest = builder.op("Mul", {entry.node->inputs[3], builder.int64s(others)});
        draft_.node(ref).inputs[3] = builder.op("Add", {rest, batchAlone(builder, entry.input(0), 0)});
        return true;
    }

    // A class token has the old batch, and is expanded to the new one.
    bool repairConcat(NodeRef ref) {
        const IndexedNode& entry = draft_.index().node(ref);
        const auto batched =
            std::ranges::find_if(entry.inputs, [&](ValueRef input) { return batchAxis(input).has_value(); });
        if (batched == entry.inputs.end() || oldSize_ != 1) return false;
        const size_t axis = batchAxis(*batched).value_or(0);
        const size_t rank = fact(*batched).dims.value_or(Exprs()).size();
        if (normaliseAxis(entry.node->integer("axis", 0), rank) == axis) return false;
        bool changed = false;
        for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
            const Exprs dims =
                entry.inputs[slot] == kNone ? Exprs() : fact(entry.inputs[slot]).dims.value_or(Exprs());
            if (dims.size() != rank || dims[axis] != 1) continue;
            Builder builder = builderAt(ref);
            const std::string shape = batchShape(builder, *batched, axis);
            draft_.node(ref).inputs[slot] = builder.op("Expand", {entry.node->inputs[slot], shape});
            changed = true;
        }
        return changed;
    }

    // `mask[samples, positions]` is exported as a Gather from the flattened mask, with indices that have the
    // old batch in front and point into the first sample. It becomes a Gather from each sample's own rows.
    bool repairGather(NodeRef ref, const IndexedNode& old) {
        const IndexedNode& entry = draft_.index().node(ref);
        auto rows = old_.fact(old.input(0)).staticDims();
        const auto indices = old_.fact(old.input(1)).staticDims();
        if (oldSize_ != 1 || !rows || !indices || indices->size() < 2 || indices->front() != 1) return false;
        if (batchAxis(entry.input(0)) != 0 || batchAxis(entry.input(1))) return false;
        if (normaliseAxis(entry.node->integer("axis", 0), rows->size()) != 0) return false;

        rows->insert(rows->begin(), -1);
        const Integers positionDims(indices->begin() + 1, indices->end());
        Builder builder = builderAt(ref);
        const std::string bySample = builder.op("Reshape", {entry.node->inputs[0], builder.int64s(*rows)});
        const std::string positions =
            builder.op("Reshape", {entry.node->inputs[1], builder.int64s(positionDims)});
        draft_.node(ref).inputs = {bySample, positions};
        draft_.node(ref).set(intAttribute("axis", 1));
        return true;
    }

    Builder builderAt(NodeRef reader) { return Builder::forOperandsOf(draft_, reader, "batch"); }

    // The shape of `source`, with 0 on every other axis. Mul and Add take integers at every opset.
    std::string batchAlone(Builder& builder, ValueRef source, size_t axis) const {
        Integers keep(fact(source).dims.value_or(Exprs()).size(), 0);
        keep[axis] = 1;
        const std::string shape = builder.op("Shape", {std::string(draft_.index().value(source).name)});
        return builder.op("Mul", {shape, builder.int64s(keep)});
    }

    // The same with 1 there.
    std::string batchShape(Builder& builder, ValueRef source, size_t axis) const {
        Integers ones(fact(source).dims.value_or(Exprs()).size(), 1);
        ones[axis] = 0;
        const std::string alone = batchAlone(builder, source, axis);
        return builder.op("Add", {alone, builder.int64s(ones)});
    }

    Draft& draft_;
    const Shapes& old_;
    int64_t oldSize_;
    std::optional<BatchMover> mover_;
    std::unordered_map<NodeId, const IndexedNode*> oldNodes_;
    std::unordered_set<NodeId> repaired_;
};

}  // namespace

BatchRepairs repairBatch(Draft& draft, const Snapshot& before, int64_t oldSize, BatchOrder order) {
    BatchRepairs repairs = Repairer(draft, before.shapes(draft.progress()), oldSize, order).run();
    removeOrphans(draft, before.index());
    return repairs;
}

}  // namespace scalpel
