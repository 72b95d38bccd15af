#include "core/gradient/backward.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr int64_t kOpset = 21;
constexpr int64_t kIrVersion = 10;

SnapshotPtr emptyModel(Workers& workers) {
    const Model model{.irVersion = kIrVersion,
                      .opsets = {{"", kOpset}},
                      .graph = std::make_shared<Graph>(Graph{.name = "backward"})};
    return std::make_shared<Snapshot>(std::make_shared<Model>(model), workers);
}

}  // namespace

Term operator+(const Term& a, const Term& b) {
    return a.graph->op("Add", {a, b});
}
Term operator-(const Term& a, const Term& b) {
    return a.graph->op("Sub", {a, b});
}
Term operator*(const Term& a, const Term& b) {
    return a.graph->op("Mul", {a, b});
}
Term operator/(const Term& a, const Term& b) {
    return a.graph->op("Div", {a, b});
}

Integers axesBetween(int64_t first, int64_t end) {
    Integers axes(std::max<int64_t>(end - first, 0));
    std::ranges::iota(axes, first);
    return axes;
}

int64_t product(std::span<const int64_t> dims) {
    return std::ranges::fold_left(dims, int64_t{1}, std::multiplies());
}

GradientRule findGradientRule(const Node& node) {
    static const GradientRules kRules = [] {
        GradientRules all;
        for (const auto group :
             {elementwiseRules, movementRules, matrixRules, normalisationRules, windowRules})
            all.merge(group());
        return all;
    }();
    const auto found = kRules.find(node.op);
    return node.isStandard() && found != kRules.end() ? found->second : nullptr;
}

bool isFlatIn(const IndexedNode& entry, ValueRef input) {
    if (entry.node->isOneOf(
            {"Floor", "Ceil", "Round", "Sign", "EyeLike", "RandomNormalLike", "RandomUniformLike"}))
        return true;
    return entry.node->isOneOf({"CastLike", "Dropout"}) && input != entry.input(0);
}

Backward::Backward(const RunRecord& observed, const std::vector<bool>& isActive, const Progress& progress)
    : record_(observed),
      index_(observed.snapshot->index()),
      isActive_(isActive),
      draft_(emptyModel(observed.snapshot->workers()), progress),
      builder_(draft_, startOf(kMainScope), {"backward"}) {}

const TensorPtr& Backward::valueOf(ValueRef value) const {
    TensorPtr& known = values_[value];
    if (const auto seen = record_.seen.find(value); !known && seen != record_.seen.end())
        known = seen->second.values;
    if (!known && value != kNone) known = index_.storedValue(value);
    if (!known)
        fail("No gradient can pass {}, which is not a tensor of real numbers.",
             quote(value == kNone ? "" : index_.value(value).name));
    return known;
}

ElementType Backward::workingType(ValueRef value) const {
    return valueOf(value)->element == ElementType::Double ? ElementType::Double : ElementType::Float;
}

Term Backward::recorded(ValueRef value) {
    const TensorPtr& tensor = valueOf(value);
    if (!recorded_.contains(value)) recorded_[value] = constant(tensor);
    return isFloat(tensor->element) && tensor->element != working_ ? asReal(recorded_[value])
                                                                   : recorded_[value];
}

void Backward::accumulate(ValueRef value, const Term& gradient) {
    const Term typed = workingType(value) == working_ ? gradient : cast(gradient, workingType(value));
    const auto [entry, isFirst] = gradients_.try_emplace(value, typed);
    if (!isFirst) entry->second = entry->second + typed;
}

void Backward::seed(ValueRef output) {
    if (!isFloat(valueOf(output)->element)) return;
    working_ = workingType(output);
    accumulate(output, filled(1, valueOf(output)->dims));
}

void Backward::propagate(NodeRef ref) {
    entry_ = &index_.node(ref);
    if (std::ranges::none_of(entry_->outputs, [&](ValueRef value) { return gradients_.contains(value); }))
        return;
    working_ = workingType(entry_->output(0));
    findGradientRule(node())(*this);
}

bool Backward::addOutput(ValueRef weight) {
    if (!gradients_.contains(weight)) return false;
    const Term gradient = cast(gradients_[weight], valueOf(weight)->element);
    draft_.graph(kMainScope).outputs.push_back({gradient.name, valueOf(weight)->type()});
    return true;
}

Model Backward::finish() {
    draft_.commit();
    return *draft_.index().model();
}

int64_t Backward::axis(int64_t fallback) const {
    const int64_t axis = node().integer("axis", fallback);
    return axis < 0 ? axis + std::ssize(dims(0)) : axis;
}

Integers Backward::integers(size_t slot, std::string_view attribute) const {
    if (!has(slot)) return {std::from_range, node().integers(attribute)};
    const auto values = readNumbers(*valueOf(entry_->input(slot)), UINT32_MAX).value();
    return {values.begin(), values.end()};
}

Term Backward::gradient(size_t slot) {
    const auto found = gradients_.find(entry_->output(slot));
    return found != gradients_.end() ? found->second : filled(0, outputDims(slot));
}

void Backward::requireNoOtherGradients() const {
    for (size_t slot = 1; slot < entry_->outputs.size(); ++slot) {
        if (gradients_.contains(entry_->outputs[slot])) refuse("when more than its first output is used");
    }
}

void Backward::refuse(std::string_view form) const {
    fail("There is no gradient rule for {} {}. Nothing was written.", describe(node()), form);
}

void Backward::give(size_t slot, const Term& gradient) {
    if (wants(slot)) accumulate(entry_->input(slot), gradient);
}

void Backward::giveBroadcast(size_t slot, const Term& gradient, const Integers& gradientDims) {
    if (!wants(slot)) return;
    const Integers& own = dims(slot);
    const int64_t added = std::ssize(gradientDims) - std::ssize(own);
    Integers axes;
    for (int64_t axis = 0; axis < std::ssize(gradientDims); ++axis) {
        if (axis < added || own[axis - added] != gradientDims[axis]) axes.push_back(axis);
    }
    give(slot, axes.empty() ? gradient : reshape(sum(gradient, axes), own));
}

Term Backward::op(const std::string& name, const std::vector<Term>& inputs, std::vector<Attribute> attributes,
                  size_t result) {
    StringList operands;
    for (const Term& input : inputs) operands.push_back(input.name);
    StringList results;
    while (results.size() <= result) results.push_back(builder_.freshName(name));
    return {this, builder_.opWithResults(name, operands, std::move(attributes), results).back()};
}

Term Backward::constant(const TensorPtr& tensor) {
    return {this, builder_.constant(tensor)};
}

Term Backward::number(double value) {
    return constant(makeTensor(working_, {}, std::array<Number, 1>{value}));
}

Term Backward::cast(const Term& term, ElementType element) {
    return {this, builder_.cast(term.name, element)};
}

Term Backward::reshape(const Term& term, const Integers& dims) {
    return op("Reshape", {term, list(dims)},
              {intAttribute("allowzero", std::ranges::contains(dims, -1) ? 0 : 1)});
}

Term Backward::transpose(const Term& term, Integers order) {
    return order.empty() ? term : op("Transpose", {term}, {intsAttribute("perm", std::move(order))});
}

Term Backward::sum(const Term& term, const Integers& axes) {
    return axes.empty() ? term : op("ReduceSum", {term, list(axes)});
}

Term Backward::scatter(const Term& values, const Term& positions, int64_t count) {
    return op("ScatterElements", {filled(0, {count}), reshape(positions, {-1}), reshape(values, {-1})},
              {textAttribute("reduction", "add")});
}

}  // namespace scalpel
