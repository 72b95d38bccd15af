#include "core/edit/fuse/attention_form.h"

#include <algorithm>
#include <ranges>

namespace scalpel {
namespace {

// Adding this to a score gives the same as putting it in the score's place.
constexpr Number kSwallowsAnyScore = -1e30;

ValueRef withoutDropout(const Fuser& f, ValueRef value) {
    value = f.math.source(value);
    const IndexedNode* dropout = f.at.producer(value, {"Dropout"});
    const bool isIdle = dropout && dropout->output(0) == value &&
                        (dropout->input(2) == kNone || f.math.scalar(dropout->input(2)) == 0);
    return isIdle ? f.math.source(dropout->input(0)) : value;
}

const IndexedNode* findSoftmax(const Fuser& f, ValueRef weights, AttentionForm& form) {
    weights = withoutDropout(f, weights);
    if (const IndexedNode* guard = f.at.producer(weights, {"Where"})) {
        const IndexedNode* test = f.at.producer(guard->input(0), {"IsNaN"});
        if (!test || test->input(0) != guard->input(2) || f.math.scalar(guard->input(1)) != 0) return nullptr;
        form.zeroesNaN = true;
        weights = f.math.source(guard->input(2));
    }
    const IndexedNode* softmax = f.at.producer(weights, {"Softmax"});
    const int64_t usualAxis = f.at.index().standardOpset(f.at.entry().scope) < 13 ? 1 : -1;
    return softmax && f.isLastAxis(weights, softmax->node->integer("axis", usualAxis)) ? softmax : nullptr;
}

// Takes the constant factors off the value, and into the scale.
ValueRef unscaled(Fuser& f, ValueRef value, AttentionForm& form) {
    const std::vector<ValueRef> feeders = f.math.feeders(value);
    for (const ValueRef bare : feeders | std::views::reverse) {
        const auto multiple = f.math.read(value, {bare}).asMultiple();
        if (!multiple || multiple->tensor != bare || multiple->factor <= 0 ||
            f.math.rank(bare) != f.math.rank(value) || f.math.element(bare) != f.math.element(f.math.root()))
            continue;
        form.scale *= multiple->factor;
        return bare;
    }
    return value;
}

std::optional<size_t> scoresSlotOf(const Fuser& f, const IndexedNode& where) {
    for (const size_t slot : {1, 2}) {
        const std::optional<Number> filler = f.math.scalar(where.input(3 - slot));
        if (filler && *filler <= kSwallowsAnyScore && where.input(slot) != kNone) return slot;
    }
    return std::nullopt;
}

std::optional<AttentionForm> withScores(Fuser& f, ValueRef scores, const AttentionForm& outer) {
    for (const ValueRef inner : f.math.feeders(scores)) {
        const IndexedNode* entry = f.at.producer(inner, {"MatMul", "Where"});
        if (!entry || entry->input(1) == kNone) continue;
        const Polynomial sum = f.math.read(scores, {inner});
        const auto scaled = sum.termsWith(inner).asMultiple();
        const std::vector<Polynomial> others = sum.termsWithout(inner).terms();
        const auto isBias = [](const Polynomial& term) { return term.asMultiple().has_value(); };
        if (!scaled || scaled->factor <= 0 || !std::ranges::all_of(others, isBias)) continue;

        AttentionForm form = outer;
        for (const Polynomial& term : others)
            form.biases.push_back(term.asMultiple().value_or(Polynomial::Multiple()));
        if (entry->node->is("MatMul")) {
            form.product = inner;
            form.scale = scaled->factor;
            form.query = unscaled(f, entry->input(0), form);
            form.transposedKey = unscaled(f, entry->input(1), form);
            return form;
        }
        const std::optional<size_t> slot = scoresSlotOf(f, *entry);
        if (!slot || scaled->factor != 1 || !outer.fillings.empty()) continue;
        form.fillings.push_back({entry, *slot});
        if (auto found = withScores(f, entry->input(*slot), form)) return found;
    }
    return std::nullopt;
}

}  // namespace

std::optional<AttentionForm> findAttention(Fuser& f) {
    const IndexedNode& root = f.at.entry();
    if (!root.node->is("MatMul") || root.input(0) == kNone || root.input(1) == kNone) return std::nullopt;
    AttentionForm form{.values = root.input(1)};
    form.softmax = findSoftmax(f, root.input(0), form);
    return form.softmax ? withScores(f, form.softmax->input(0), form) : std::nullopt;
}

}  // namespace scalpel
