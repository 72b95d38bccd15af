// Puts an Attention in the place of its spelled-out form. ONNX Runtime broadcasts less than MatMul and Add
// do, so the operands are checked, and the mask is expanded.

#include <algorithm>
#include <numeric>

#include "core/edit/fuse/attention_form.h"

namespace scalpel {
namespace {

// A tensor, with the order of its axes that gives the key.
struct Key {
    ValueRef tensor = kNone;
    Integers order;
};

// PyTorch's new exporter merges the batch and the heads before it transposes.
ValueRef keyBeforeMerging(const Fuser& f, ValueRef transposed) {
    const IndexedNode* split = f.at.producer(transposed, {"Reshape"});
    const IndexedNode* swap = split ? f.at.producer(split->input(0), {"Transpose"}) : nullptr;
    const IndexedNode* merge = swap ? f.at.producer(swap->input(0), {"Reshape"}) : nullptr;
    if (!merge || !std::ranges::equal(swap->node->integers("perm"), Integers{0, 2, 1})) return kNone;
    const ValueRef key = merge->input(0);
    const ValueRef merged = merge->output(0);
    const bool fits = f.math.rank(key) == 4 && f.math.rank(transposed) == 4 &&
                      f.haveSameSize(key, 2, merged, 1) && f.haveSameSize(key, 3, merged, 2) &&
                      f.haveSameSize(key, 1, transposed, 1) && f.haveSameSize(key, 2, transposed, 3) &&
                      f.haveSameSize(key, 3, transposed, 2);
    return fits ? key : kNone;
}

Key keyOf(const Fuser& f, ValueRef transposed, int64_t rank) {
    Key key{transposed, Integers(rank)};
    std::ranges::iota(key.order, 0);
    if (const ValueRef plain = keyBeforeMerging(f, transposed); plain != kNone) return {plain, key.order};
    const IndexedNode* transpose = f.at.producer(transposed, {"Transpose"});
    if (transpose && std::ssize(transpose->node->integers("perm")) == rank)
        key = {transpose->input(0), Integers(std::from_range, transpose->node->integers("perm"))};
    std::swap(key.order[rank - 2], key.order[rank - 1]);
    return key;
}

// Grouped heads, before each was repeated for the query heads of its group. Otherwise kNone.
ValueRef beforeRepeating(const Fuser& f, ValueRef repeated) {
    const IndexedNode* merge = f.at.producer(repeated, {"Reshape"});
    const IndexedNode* expand = merge ? f.at.producer(merge->input(0), {"Expand"}) : nullptr;
    const IndexedNode* spread = expand ? f.at.producer(expand->input(0), {"Unsqueeze", "Reshape"}) : nullptr;
    const Exprs* dims = spread ? f.at.dims(spread->input(0)) : nullptr;
    const Exprs* wide = spread ? f.at.dims(expand->output(0)) : nullptr;
    if (!dims || dims->size() != 4 || !wide || wide->size() != 5 || !(*wide)[2].number()) return kNone;
    const auto withCopies = [&](const Expr& count) {
        return Exprs{(*dims)[0], (*dims)[1], count, (*dims)[2], (*dims)[3]};
    };
    const Exprs merged = {(*dims)[0], (*dims)[1] * (*wide)[2], (*dims)[2], (*dims)[3]};
    const bool fits = f.at.fact(spread->output(0)).dims == withCopies(1) && *wide == withCopies((*wide)[2]) &&
                      f.at.fact(repeated).dims == merged;
    return fits ? spread->input(0) : kNone;
}

// What inference cannot tell is taken to be equal, as long as neither is 1.
bool seemEqual(const Expr& a, const Expr& b) {
    return a == b || ((a.hasUnknowns() || b.hasUnknowns()) && a != 1 && b != 1);
}

bool hasFittingOperands(const Fuser& f, const AttentionForm& form) {
    const Exprs query = f.likelyDims(form.query);
    const Exprs key = f.likelyDims(form.transposedKey);
    const Exprs values = f.likelyDims(form.values);
    const ElementType element = f.math.element(f.math.root());
    const auto hasRootType = [&](ValueRef value) { return f.math.element(value) == element; };
    const auto isUsableBias = [&](const Polynomial::Multiple& bias) {
        return hasRootType(bias.tensor) && f.math.rank(bias.tensor);
    };
    const auto isUsableFilling = [&](const AttentionForm::Filling& filling) {
        return hasRootType(filling.where->output(0)) && f.math.rank(filling.where->input(0));
    };
    if ((query.size() != 3 && query.size() != 4) || key.size() != query.size() ||
        values.size() != query.size())
        return false;
    const bool headsFit =
        query.size() == 3 || (seemEqual(key[1], values[1]) && (seemEqual(query[1], key[1]) || key[1] == 1));
    return isFloat(element) && element != ElementType::Double && hasRootType(form.query) &&
           hasRootType(form.transposedKey) && seemEqual(query[0], key[0]) && seemEqual(query[0], values[0]) &&
           headsFit && !f.isWidened(form.product, form.softmax->input(0)) &&
           std::ranges::all_of(form.biases, isUsableBias) &&
           std::ranges::all_of(form.fillings, isUsableFilling);
}

// Empty if there is none. `key` has the keys' positions on `keyAxis`.
std::string maskOf(Fuser& f, const AttentionForm& form, ValueRef key, int64_t keyAxis) {
    const int64_t rank = f.math.rank(form.query).value_or(0);
    std::string mask;
    int64_t maskRank = 0;
    bool coversQueries = false;
    bool coversKeys = false;
    const auto add = [&](const std::string& term, ValueRef shapedLike) {
        mask = mask.empty() ? term : f.op("Add", {mask, term});
        maskRank = std::max(maskRank, f.math.rank(shapedLike).value_or(0));
        coversQueries |= f.haveSameSize(shapedLike, -2, form.query, -2);
        coversKeys |= f.haveSameSize(shapedLike, -1, key, keyAxis);
    };
    for (const auto& [factor, tensor] : form.biases)
        add(factor == 1 ? f.at.name(tensor) : f.op("Mul", {f.at.name(tensor), f.filled({}, factor)}), tensor);
    for (const auto& [where, scoresSlot] : form.fillings) {
        StringList operands = where->node->inputs;
        operands[scoresSlot] = f.filled({}, 0);
        operands[3 - scoresSlot] = f.filled({}, f.math.scalar(where->input(3 - scoresSlot)).value_or(0));
        add(f.op("Where", operands), where->input(0));
    }
    if (mask.empty()) return mask;
    if (!coversQueries || !coversKeys)
        mask = f.op("Expand", {mask, f.shape({{form.query, rank - 2}, {key, keyAxis}})});
    // Without heads, the first axis is the batch.
    return rank == 3 && maskRank == 3 ? f.op("Unsqueeze", {mask, f.integers({1})}) : mask;
}

}  // namespace

bool fuseAttention(Fuser& f) {
    const std::optional<AttentionForm> form = findAttention(f);
    if (!form) return false;
    if (!hasFittingOperands(f, *form))
        return f.leave(*form->softmax,
                       "Attention needs operands of one type and batch, with 3 or 4 known axes");
    const int64_t rank = f.math.rank(form->query).value_or(0);
    Key key = keyOf(f, form->transposedKey, rank);
    ValueRef values = form->values;
    const bool isInOrder = std::ranges::is_sorted(key.order);
    const ValueRef groupedKey = isInOrder ? beforeRepeating(f, key.tensor) : kNone;
    if (const ValueRef grouped = beforeRepeating(f, values); f.haveSameSize(groupedKey, 1, grouped, 1)) {
        key.tensor = groupedKey;
        values = grouped;
    }

    StringList inputs = {f.at.name(form->query), f.at.name(key.tensor), f.at.name(values)};
    if (!isInOrder) inputs[1] = f.op("Transpose", {inputs[1]}, {intsAttribute("perm", key.order)});
    // ONNX infers a width of 0 for an Attention on three axes, if it does not know the real one.
    const bool lacksHeads = rank == 3;
    for (std::string& input : inputs)
        input = lacksHeads ? f.op("Unsqueeze", {input, f.integers({1})}) : input;
    const std::string mask = maskOf(f, *form, key.tensor, key.order[rank - 2]);
    if (!mask.empty()) inputs.push_back(mask);
    std::vector<Attribute> attributes = {realAttribute("scale", static_cast<float>(form->scale))};
    const ElementType precision = f.math.element(form->softmax->output(0));
    if (precision != f.math.element(f.math.root()))
        attributes.push_back(intAttribute("softmax_precision", static_cast<int64_t>(precision)));
    const bool needsGuard = form->zeroesNaN && !mask.empty();
    if (!needsGuard && !lacksHeads) return f.replaceBy("Attention", inputs, attributes);

    std::string mixed = f.fused("Attention", inputs, attributes);
    if (lacksHeads) mixed = f.op("Squeeze", {mixed, f.integers({1})});
    // A row of weights that is NaN gives a row of results that is.
    if (needsGuard) mixed = f.op("Where", {f.op("IsNaN", {mixed}), f.filled({}, 0), mixed});
    return f.at.replaceResultsBy({mixed});
}

}  // namespace scalpel
