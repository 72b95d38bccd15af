#include <algorithm>
#include <ranges>

#include "core/model/address.h"
#include "core/proof/matching.h"
#include "core/proof/pairing.h"
#include "core/proof/quantised.h"

namespace scalpel {
namespace {

bool areAtOdds(const Dim& a, const Dim& b) {
    return a.value.value_or(-1) >= 0 && b.value.value_or(-1) >= 0 && a.value != b.value;
}

class Pairer {
public:
    Pairer(const Shapes& reference, const Shapes& later)
        : shapesA_(reference),
          shapesB_(later),
          a_(*reference.index),
          b_(*later.index),
          placed_(matchModels(a_, b_)),
          same_(matchValues(b_, a_)) {}

    Pairing run() {
        pairInputs();
        pairByPlace();
        repairReusedNames();
        pairOutputsByOrder();
        pairQuantised(a_, b_, same_);
        Pairing pairing{same_, placed_.nodes};
        for (const ValueRef input : a_.requiredInputs()) {
            if (const TensorPtr stored = b_.storedValue(b_.lookUp(kMainScope, a_.value(input).name)))
                pairing.frozen.emplace(input, stored);
        }
        return pairing;
    }

private:
    void pairInputs() {
        for (const Scope& scope : b_.scopes()) {
            for (const ValueRef input : scope.inputs) {
                if (placed_.values[input] != kNone) same_[input] = placed_.values[input];
            }
        }
        for (const ValueRef input : b_.requiredInputs()) {
            if (same_[input] == kNone) continue;
            const Shape before = shapesA_.type(same_[input]).shape.value_or(Shape());
            const Shape after = shapesB_.type(input).shape.value_or(Shape());
            hasOtherBatch_ |= !before.empty() && !after.empty() && areAtOdds(before[0], after[0]);
        }
    }

    bool mayHaveSameShape(ValueRef first, ValueRef second) const {
        const std::optional<Shape> x = shapesA_.type(first).shape;
        const std::optional<Shape> y = shapesB_.type(second).shape;
        if (!x || !y) return true;
        if (x->size() != y->size()) return false;
        for (size_t axis = hasOtherBatch_ ? 1 : 0; axis < x->size(); ++axis) {
            if (areAtOdds((*x)[axis], (*y)[axis])) return false;
        }
        return true;
    }

    // A name means what it says, unless the very node is still there under another.
    void pairByPlace() {
        for (ValueRef value = 0; value < std::ssize(same_); ++value) {
            const ValueRef placed = placed_.values[value];
            const NodeRef made = b_.value(value).producer;
            if (placed == kNone || made == kNone) continue;
            const bool isSameNode = a_.node(a_.value(placed).producer).node->id == b_.node(made).node->id;
            if (isSameNode || (same_[value] == kNone && mayHaveSameShape(placed, value)))
                same_[value] = placed;
        }
    }

    // The reference's tensor that the same operator makes from the same tensors, or kNone.
    ValueRef findTwin(ValueRef value) const {
        if (b_.value(value).producer == kNone) return kNone;
        const IndexedNode& maker = b_.node(b_.value(value).producer);
        const auto isSameOperand = [&](ValueRef first, ValueRef second) {
            if (first == kNone || second == kNone) return first == second;
            const bool areRenamedWeights =
                same_[second] == kNone && a_.constant(first) && b_.constant(second);
            return same_[second] == first || areRenamedWeights;
        };
        const size_t slot = std::ranges::find(maker.outputs, value) - maker.outputs.begin();
        for (const ValueRef input : maker.inputs) {
            if (input == kNone || same_[input] == kNone) continue;
            for (const Use& use : a_.value(same_[input]).uses) {
                const IndexedNode& other = a_.node(use.reader);
                const ValueRef twin = other.output(slot);
                if (twin != kNone && other.node->op == maker.node->op &&
                    std::ranges::equal(other.inputs, maker.inputs, isSameOperand) &&
                    mayHaveSameShape(twin, value))
                    return twin;
            }
        }
        return kNone;
    }

    // After a cut, a new output often takes the name of a removed one. But models that return the very same
    // names promise the same results, and there another shape is a fault.
    void repairReusedNames() {
        const std::vector<ValueRef>& outputs = b_.scope(kMainScope).outputs;
        const auto hasNamesake = [&](ValueRef output) {
            const ValueRef namesake = a_.lookUp(kMainScope, b_.value(output).name);
            return namesake != kNone && a_.value(namesake).isOutput;
        };
        if (outputs.size() == a_.scope(kMainScope).outputs.size() &&
            std::ranges::all_of(outputs, hasNamesake))
            return;
        for (const ValueRef output : outputs) {
            if (same_[output] == kNone || mayHaveSameShape(same_[output], output)) continue;
            const ValueRef twin = findTwin(output);
            if (twin != kNone && !a_.value(twin).isOutput) same_[output] = twin;
        }
    }

    // Two exports of one model may agree on nothing but the order and the shapes of their outputs.
    void pairOutputsByOrder() {
        const std::vector<ValueRef>& first = a_.scope(kMainScope).outputs;
        const std::vector<ValueRef>& second = b_.scope(kMainScope).outputs;
        if (first.size() != second.size()) return;
        for (const auto [old, output] : std::views::zip(first, second)) {
            const bool isGone = b_.lookUp(kMainScope, a_.value(old).name) == kNone;
            if (same_[output] == kNone && isGone && mayHaveSameShape(old, output)) same_[output] = old;
        }
    }

    const Shapes& shapesA_;
    const Shapes& shapesB_;
    const ModelIndex& a_;
    const ModelIndex& b_;
    Matching placed_;
    std::vector<ValueRef> same_;
    bool hasOtherBatch_ = false;
};

}  // namespace

Pairing pairByLikeness(const Snapshot& reference, const Snapshot& later, const Progress& progress) {
    return Pairer(reference.shapes(progress), later.shapes(progress)).run();
}

}  // namespace scalpel
