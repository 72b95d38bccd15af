#include "core/edit/cures/repeating_loop.h"

#include "core/edit/cures/loop_condition.h"
#include "core/edit/cures/sequences.h"

namespace scalpel {
namespace {

class RepetitionSearch {
public:
    RepetitionSearch(const Shapes& shapes, NodeRef loop)
        : shapes_(shapes), index_(*shapes.index), body_(index_.body(loop, "body")) {}

    std::optional<Repetition> find(ValueRef piece, int64_t joinedAxis) const {
        const IndexedNode* merge = madeBy(index_, piece, "Reshape");
        const IndexedNode* expand = merge ? madeBy(index_, merge->input(0), "Expand") : nullptr;
        const IndexedNode* widen = expand ? madeBy(index_, expand->input(0), "Unsqueeze") : nullptr;
        const IndexedNode* slice = widen ? sliceOfRound(widen->input(0)) : nullptr;
        if (!slice || !fact(slice->input(0)).dims) return std::nullopt;
        const Exprs& dims = *fact(slice->input(0)).dims;
        const auto axis = normaliseAxis(joinedAxis, dims.size());
        if (!axis || normaliseAxis(slice->node->integer("axis", 0), dims.size()) != axis) return std::nullopt;
        const auto newAxes = widen->input(1) == kNone
                                 ? Integers(std::from_range, widen->node->integers("axes"))
                                 : fact(widen->input(1)).staticValues();
        if (newAxes != Integers{static_cast<int64_t>(*axis) + 1} || !mergesAt(*merge, dims, *axis))
            return std::nullopt;
        const ValueRef counts = countsIn(expand->input(1), dims, *axis);
        if (counts == kNone) return std::nullopt;
        return Repetition{slice->input(0), counts, static_cast<int64_t>(*axis)};
    }

private:
    const Fact& fact(ValueRef value) const { return certainFact(shapes_, value); }

    bool holdsOnly(ValueRef value, int64_t number) const {
        const std::optional<Integers> values = fact(value).staticValues();
        return fact(value).fill == number ||
               (values && std::ranges::count(*values, number) == std::ssize(*values));
    }

    // The Gather that takes this round's slice from a tensor outside the Loop, and keeps the axis.
    const IndexedNode* sliceOfRound(ValueRef value) const {
        const IndexedNode* gather = madeBy(index_, value, "Gather");
        const IndexedNode* position = gather ? madeBy(index_, gather->input(1), "Reshape") : nullptr;
        const bool fits = position && position->input(0) == index_.scope(body_).inputs.front() &&
                          fact(position->input(1)).staticValues() == Integers{1} &&
                          index_.value(gather->input(0)).scope != body_;
        return fits ? gather : nullptr;
    }

    // Whether the Reshape only joins the slice's axis with the new one after it.
    bool mergesAt(const IndexedNode& reshape, const Exprs& dims, size_t axis) const {
        const std::optional<Integers> target = fact(reshape.input(1)).staticValues();
        if (!target || target->size() != dims.size() || reshape.node->integer("allowzero", 0) != 0)
            return false;
        for (size_t i = 0; i < dims.size(); ++i) {
            const int64_t size = (*target)[i];
            const bool stays = (size == 0 && i < axis) || (size > 0 && dims[i] == Expr(size));
            if (i == axis ? size != -1 : !stays) return false;
        }
        return true;
    }

    // PyTorch's `expand` keeps an axis for -1, which it turns into ONNX's 1 with a Where.
    ValueRef beforeKeptAxes(ValueRef shape) const {
        const IndexedNode* choice = madeBy(index_, shape, "Where");
        const IndexedNode* test = choice ? madeBy(index_, choice->input(0), "Equal") : nullptr;
        const bool fits = test && test->input(0) == choice->input(2) && holdsOnly(test->input(1), -1) &&
                          holdsOnly(choice->input(1), 1);
        return fits ? choice->input(2) : shape;
    }

    // The vector from which the shape takes this round's count. No other axis may grow.
    ValueRef countsIn(ValueRef shape, const Exprs& dims, size_t axis) const {
        const IndexedNode* parts = madeBy(index_, beforeKeptAxes(shape), "Concat");
        if (!parts) return kNone;
        ValueRef counts = kNone;
        Integers others;
        for (const ValueRef part : parts->inputs) {
            const IndexedNode* count = sliceOfRound(part);
            if (count && counts == kNone && others.size() == axis + 1) {
                counts = count->input(0);
            } else if (const std::optional<Integers> values = fact(part).staticValues()) {
                others.append_range(*values);
            } else {
                return kNone;
            }
        }
        if (others.size() != dims.size()) return kNone;
        for (size_t i = 0; i < dims.size(); ++i) {
            if (std::abs(others[i]) != 1 && (i == axis || dims[i] != Expr(others[i]))) return kNone;
        }
        return counts;
    }

    const Shapes& shapes_;
    const ModelIndex& index_;
    ScopeRef body_;
};

}  // namespace

std::optional<Repetition> findRepetition(const Shapes& shapes, NodeRef loop, ValueRef piece, int64_t axis) {
    if (!runsAllRounds(*shapes.index, loop)) return std::nullopt;
    return RepetitionSearch(shapes, loop).find(piece, axis);
}

// Place p of the result holds the slice whose number is that of the slices that end before p.
std::string writeRepetition(AxisBuilder& builder, const Shapes& shapes, NodeRef loop,
                            const Repetition& repetition) {
    const ModelIndex& index = *shapes.index;
    const auto name = [&](ValueRef value) { return std::string(index.value(value).name); };
    const auto sum = [&](const std::string& tensor, int64_t axis) {
        return builder.withAxes("ReduceSum", tensor, {axis}, {intAttribute("keepdims", 0)});
    };
    const std::string rounds = builder.reshape(name(index.node(loop).input(0)), {1});
    const std::string counts = builder.op("Slice", {name(repetition.counts), builder.int64s({0}), rounds});
    const std::string ends = builder.op("CumSum", {counts, builder.scalar(0)});
    const std::string places = builder.op("Range", {builder.scalar(0), sum(counts, 0), builder.scalar(1)});
    const std::string isOpen = builder.op("Less", {builder.withAxes("Unsqueeze", places, {1}), ends});
    const std::string hasEnded = builder.cast(builder.op("Not", {isOpen}), ElementType::Int64);
    return builder.gather(name(repetition.tensor), sum(hasEnded, 1), repetition.axis);
}

}  // namespace scalpel
