// An Einsum becomes sums, transposes and products. Axes that only one operand has are broadcast as batches,
// so no size has to be known.

#include "core/analysis/shapes/einsum.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/decompose/decompositions.h"

namespace scalpel::opset {
namespace {

using Labels = std::vector<EinsumLabel>;

struct Term {
    std::string tensor;
    Labels labels;  // One for each axis.

    bool has(EinsumLabel label) const { return std::ranges::contains(labels, label); }
    int64_t axisOf(EinsumLabel label) const { return std::ranges::find(labels, label) - labels.begin(); }
};

Labels labelsWhere(const Labels& labels, const std::function<bool(EinsumLabel)>& isWanted) {
    Labels wanted;
    std::ranges::copy_if(labels, std::back_inserter(wanted), isWanted);
    return wanted;
}

Labels joined(std::initializer_list<Labels> parts) {
    Labels all;
    for (const Labels& part : parts) all.append_range(part);
    return all;
}

Term summed(Writer& w, const Term& term, const Labels& gone) {
    if (gone.empty()) return term;
    Integers axes;
    for (const EinsumLabel label : gone) axes.push_back(term.axisOf(label));
    return {w.op("ReduceSum", {term.tensor, w.integers(axes)}, {intAttribute("keepdims", 0)}),
            labelsWhere(term.labels, [&](EinsumLabel label) { return !std::ranges::contains(gone, label); })};
}

// A label that stands twice takes the diagonal.
Term withoutRepeats(Writer& w, Term term) {
    for (int64_t axis = std::ssize(term.labels) - 1; axis > 0; --axis) {
        const int64_t first = term.axisOf(term.labels[axis]);
        if (first == axis) continue;
        const auto along = [&](int64_t position) {
            Integers dims(term.labels.size(), 1);
            dims[position] = -1;
            return w.reshape(w.positions(w.size(term.tensor, position)), dims);
        };
        const std::string isDiagonal = w.op("Equal", {along(first), along(axis)});
        const std::string diagonal = w.op("Where", {isDiagonal, term.tensor, w.number(0, term.tensor)});
        term.tensor = w.op("ReduceSum", {diagonal, w.integers({axis})}, {intAttribute("keepdims", 0)});
        term.labels.erase(term.labels.begin() + axis);
    }
    return term;
}

// With its axes in this order, and one of size 1 for each label that it lacks.
std::string arranged(Writer& w, const Term& term, const Labels& order) {
    Integers permutation;
    Integers lacking;
    for (int64_t axis = 0; axis < std::ssize(order); ++axis) {
        if (term.has(order[axis])) permutation.push_back(term.axisOf(order[axis]));
        if (!term.has(order[axis])) lacking.push_back(axis);
    }
    return w.unsqueeze(w.transpose(term.tensor, permutation), lacking);
}

// The last `count` axes as one.
std::string withTailMerged(Writer& w, const std::string& tensor, int64_t count) {
    const int64_t rank = w.rank(tensor);
    Integers target(rank - count, 0);
    int64_t size = 1;
    for (int64_t axis = rank - count; axis < rank && size >= 0; ++axis)
        size = w.knownSize(tensor, axis).transform([&](int64_t known) { return size * known; }).value_or(-1);
    target.push_back(size == 0 ? -1 : size);
    return w.reshape(tensor, target);
}

// Takes the last label away. Where there is none, one that no term has stands for an axis of size 1.
EinsumLabel takeLast(Labels& labels, EinsumLabel standIn) {
    if (labels.empty()) return standIn;
    const EinsumLabel last = labels.back();
    labels.pop_back();
    return last;
}

Term multiplied(Writer& w, const Term& a, const Term& b, const Labels& inner) {
    constexpr EinsumLabel kNoRow = 1000;
    constexpr EinsumLabel kNoColumn = 1001;
    const Labels shared = labelsWhere(
        a.labels, [&](EinsumLabel label) { return b.has(label) && !std::ranges::contains(inner, label); });
    Labels left = labelsWhere(a.labels, [&](EinsumLabel label) { return !b.has(label); });
    Labels right = labelsWhere(b.labels, [&](EinsumLabel label) { return !a.has(label); });
    if (inner.empty()) {
        const Labels all = joined({shared, left, right});
        return {w.op("Mul", {arranged(w, a, all), arranged(w, b, all)}), all};
    }
    const EinsumLabel row = takeLast(left, kNoRow);
    const EinsumLabel column = takeLast(right, kNoColumn);
    const Labels batch = joined({shared, left, right});
    std::string first = arranged(w, a, joined({batch, {row}, inner}));
    std::string second;
    if (inner.size() == 1) {
        second = arranged(w, b, joined({batch, inner, {column}}));
    } else {
        first = withTailMerged(w, first, std::ssize(inner));
        second = arranged(w, b, joined({batch, {column}, inner}));
        second = w.swapLastAxes(withTailMerged(w, second, std::ssize(inner)));
    }
    Term product{w.op("MatMul", {first, second}), joined({batch, {row, column}})};
    for (const EinsumLabel standIn : {kNoColumn, kNoRow}) {
        if (!product.has(standIn)) continue;
        product.tensor = w.op("Squeeze", {product.tensor, w.integers({product.axisOf(standIn)})});
        std::erase(product.labels, standIn);
    }
    return product;
}

// `kept` are the labels that the result or a later term has.
Term contracted(Writer& w, Term a, Term b, const Labels& kept) {
    const auto isKept = [&](EinsumLabel label) { return std::ranges::contains(kept, label); };
    // A size of 1 against a larger one is broadcast, which MatMul would not do.
    const auto isSummedAlone = [&](EinsumLabel label) {
        if (isKept(label)) return false;
        if (!a.has(label) || !b.has(label)) return true;
        return (w.knownSize(a.tensor, a.axisOf(label)) == 1) != (w.knownSize(b.tensor, b.axisOf(label)) == 1);
    };
    const Labels aloneInA = labelsWhere(a.labels, isSummedAlone);
    const Labels aloneInB = labelsWhere(b.labels, isSummedAlone);
    a = summed(w, a, aloneInA);
    b = summed(w, b, aloneInB);
    return multiplied(w, a, b, labelsWhere(a.labels, [&](EinsumLabel label) { return !isKept(label); }));
}

Names einsum(Writer& w) {
    const Names& inputs = w.site.node.inputs;
    std::vector<size_t> ranks;
    ranks.reserve(inputs.size());
    for (const std::string& input : inputs) ranks.push_back(w.rank(input));
    const std::string text = w.site.text("equation", "");
    const auto equation = parseEinsum(text, ranks);
    if (!equation) fail("its equation {} does not fit its inputs", quote(text));

    Term total = withoutRepeats(w, {inputs.front(), equation->operands.front()});
    for (size_t slot = 1; slot < inputs.size(); ++slot) {
        Labels kept = equation->result;
        for (size_t later = slot + 1; later < inputs.size(); ++later)
            kept.append_range(equation->operands[later]);
        total = contracted(w, total, withoutRepeats(w, {inputs[slot], equation->operands[slot]}), kept);
    }
    const auto isLeftOver = [&](EinsumLabel label) {
        return !std::ranges::contains(equation->result, label);
    };
    return {arranged(w, summed(w, total, labelsWhere(total.labels, isLeftOver)), equation->result)};
}

}  // namespace

std::vector<Decomposition> einsumDecompositions() {
    return {{"Einsum", einsum}};
}

}  // namespace scalpel::opset
