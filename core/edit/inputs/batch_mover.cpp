#include "core/edit/inputs/batch_mover.h"

#include <algorithm>

#include "core/edit/inputs/batch_axis.h"
#include "core/rewrite/builder.h"

namespace scalpel {
namespace {

// An axis may hold more than the batch: it is `outerFactor` × the batch × the rest.
struct BatchPlace {
    size_t axis = 0;
    int64_t outerFactor = 1;
};

int64_t product(std::span<const int64_t> dims) {
    return std::ranges::fold_left(dims, int64_t{1}, std::multiplies());
}

// The product of all that stands before the batch.
int64_t outerSize(const Integers& dims, BatchPlace place) {
    return product(std::span(dims).first(place.axis)) * place.outerFactor;
}

std::optional<BatchPlace> placeInResult(const Integers& from, BatchPlace source, const Integers& to) {
    const int64_t outer = outerSize(from, source);
    for (size_t axis = 0; axis < to.size(); ++axis) {
        if (to[axis] == 1 && outerSize(to, {axis}) == outer) return BatchPlace{axis};
    }
    if (const auto unit = std::ranges::find(to, 1); unit != to.end())
        return BatchPlace{static_cast<size_t>(unit - to.begin())};

    // The batch has no axis of its own, so it stays where it is in the order of the elements.
    Exprs split(from.begin(), from.end());
    const int64_t innerFactor = from[source.axis] / source.outerFactor;
    split[source.axis] = source.outerFactor;
    if (innerFactor > 1) split.insert(split.begin() + source.axis + 1, innerFactor);
    split.insert(split.begin() + source.axis + 1, 1);
    const size_t axis = findResultAxis(split, source.axis + 1, Exprs(to.begin(), to.end()), 1);
    const int64_t passed = outerSize(to, {axis});
    if (outer % passed != 0 || to[axis] % (outer / passed) != 0) return std::nullopt;
    return BatchPlace{axis, outer / passed};
}

}  // namespace

bool BatchMover::rewrite(NodeRef reshape, const Integers& from, const Integers& to) {
    const IndexedNode& entry = draft_.index().node(reshape);
    const BatchPlace source{findBatchAxis(draft_.shapes(), entry.input(0)).value_or(from.size()),
                            outerFactorOf(entry.input(0))};
    const auto count = static_cast<int64_t>(elementCount(from).value_or(0));
    const bool fits = count > 0 && !to.empty() && elementCount(to) == elementCount(from) &&
                      source.axis < from.size() && from[source.axis] % source.outerFactor == 0;
    const auto place = fits ? placeInResult(from, source, to) : std::nullopt;
    if (!place) return false;
    const int64_t was = outerSize(from, source);
    const int64_t wanted = outerSize(to, *place);
    if (std::max(was, wanted) % std::min(was, wanted) != 0) return false;

    std::string data = entry.node->inputs[0];
    if (was < wanted) data = swapWithBatch(reshape, {was, -1, wanted / was, count / wanted});
    if (was > wanted) data = swapWithBatch(reshape, {wanted, was / wanted, -1, count / was});
    Integers target = to;
    target[place->axis] = -1;
    const std::string shape = Builder::forOperandsOf(draft_, reshape, "batch").int64s(target);
    draft_.node(reshape).inputs = {data, shape};
    draft_.node(reshape).erase("allowzero");
    outerFactors_[entry.node->outputs[0]] = place->outerFactor;
    return true;
}

// Only a Reshape merges the batch with another axis, so this looks back for the last one.
int64_t BatchMover::outerFactorOf(ValueRef value) const {
    const ModelIndex& index = draft_.index();
    const auto batchDim = [&](ValueRef ref) -> std::optional<Expr> {
        const auto axis = findBatchAxis(draft_.shapes(), ref);
        return axis ? std::optional((*draft_.shapes().fact(ref).dims)[*axis]) : std::nullopt;
    };
    const std::optional<Expr> merged = batchDim(value);
    // The count ends the walk in a graph with a cycle.
    for (size_t steps = 0; steps < index.nodes().size(); ++steps) {
        const auto known = outerFactors_.find(index.value(value).name);
        if (known != outerFactors_.end()) return known->second;
        if (index.value(value).producer == kNone) break;
        const std::span<const ValueRef> inputs = index.node(index.value(value).producer).inputs;
        const auto earlier = std::ranges::find(inputs, merged, batchDim);
        if (earlier == inputs.end()) break;
        value = *earlier;
    }
    return 1;
}

// Views the data of the Reshape in four axes, with the batch as one of the middle two, and swaps those.
std::string BatchMover::swapWithBatch(NodeRef reshape, const Integers& view) {
    const Node& node = *draft_.index().node(reshape).node;
    if (firstMove_.empty()) firstMove_ = describe(node);
    Builder builder = Builder::forOperandsOf(draft_, reshape, "batch");
    const std::string viewed = builder.op("Reshape", {node.inputs[0], builder.int64s(view)});
    return builder.op("Transpose", {viewed}, {intsAttribute("perm", {0, 2, 1, 3})});
}

}  // namespace scalpel
