#pragma once

#include "core/model/tensor_values.h"
#include "core/proof/run_record.h"
#include "core/rewrite/builder.h"

// Private to core/gradient.

namespace scalpel {

class Backward;

// A tensor of the backward graph. Arithmetic on it adds nodes, so that a rule reads like its formula.
struct Term {
    Backward* graph = nullptr;
    std::string name;
};

Term operator+(const Term& a, const Term& b);
Term operator-(const Term& a, const Term& b);
Term operator*(const Term& a, const Term& b);
Term operator/(const Term& a, const Term& b);

// The backward graph, at opset 21, and the view that a rule has of the node whose turn it is. FP16 is
// computed in FP32.
class Backward {
public:
    Backward(const RunRecord& observed, const std::vector<bool>& isActive, const Progress& progress);

    void seed(ValueRef output);
    void propagate(NodeRef ref);
    bool addOutput(ValueRef weight);  // False if no gradient reaches it.
    Model finish();

    const Node& node() const { return *entry_->node; }
    int64_t opset() const { return index_.standardOpset(kMainScope); }
    bool has(size_t slot) const { return entry_->input(slot) != kNone; }
    bool wants(size_t slot) const { return has(slot) && isActive_[entry_->input(slot)]; }
    const Integers& dims(size_t slot) const { return valueOf(entry_->input(slot))->dims; }
    const Integers& outputDims(size_t slot = 0) const { return valueOf(entry_->output(slot))->dims; }
    int64_t axis(int64_t fallback) const;  // The attribute, counted from the front of the first input.

    // An operand that older opsets give as an attribute.
    Integers integers(size_t slot, std::string_view attribute) const;

    Term input(size_t slot) { return recorded(entry_->input(slot)); }
    Term output() { return recorded(entry_->output(0)); }
    Term gradient(size_t slot = 0);  // Of an output.
    void requireNoOtherGradients() const;
    [[noreturn]] void refuse(std::string_view form) const;

    // These two add to an input's gradient. The second sums it over the axes that the input was broadcast
    // along.
    void give(size_t slot, const Term& gradient);
    void giveBroadcast(size_t slot, const Term& gradient, const Integers& gradientDims);

    Term op(const std::string& name, const std::vector<Term>& inputs, std::vector<Attribute> attributes = {},
            size_t result = 0);
    Term constant(const TensorPtr& tensor);
    Term number(double value);
    Term list(const Integers& values) { return constant(makeInt64s(values)); }
    Term filled(double value, const Integers& dims) { return op("Expand", {number(value), list(dims)}); }
    Term cast(const Term& term, ElementType element);
    Term asReal(const Term& term) { return cast(term, working_); }
    Term reshape(const Term& term, const Integers& dims);
    Term transpose(const Term& term, Integers order);
    Term sum(const Term& term, const Integers& axes);  // The axes stay, with size 1.

    // Adds each element of `values` at its flat position in a tensor of zeros.
    Term scatter(const Term& values, const Term& positions, int64_t count);

private:
    const TensorPtr& valueOf(ValueRef value) const;
    Term recorded(ValueRef value);
    ElementType workingType(ValueRef value) const;
    void accumulate(ValueRef value, const Term& gradient);

    const RunRecord& record_;
    const ModelIndex& index_;
    const std::vector<bool>& isActive_;
    const IndexedNode* entry_ = nullptr;
    ElementType working_ = ElementType::Float;
    Draft draft_;
    Builder builder_;
    mutable std::map<ValueRef, TensorPtr> values_;
    std::map<ValueRef, Term> recorded_;
    std::map<ValueRef, Term> gradients_;
};

using GradientRule = void (*)(Backward&);
using GradientRules = std::map<std::string_view, GradientRule>;

GradientRules elementwiseRules();
GradientRules movementRules();
GradientRules matrixRules();
GradientRules normalisationRules();
GradientRules windowRules();

GradientRule findGradientRule(const Node& node);

// Whether small changes of this input leave the node's results as they are.
bool isFlatIn(const IndexedNode& entry, ValueRef input);

Integers axesBetween(int64_t first, int64_t end);
int64_t product(std::span<const int64_t> dims);

}  // namespace scalpel
