#include "core/target/node_judge.h"

#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

constexpr uint64_t kMostCheckedValues = 1 << 20;

std::vector<std::string> valuesAsText(const Attribute& attribute) {
    std::vector<std::string> texts = attribute.texts;
    if (attribute.text) texts.push_back(*attribute.text);
    if (attribute.integer) texts.push_back(std::to_string(*attribute.integer));
    if (attribute.real) texts.push_back(formatted("{}", *attribute.real));
    for (const int64_t value : attribute.integers) texts.push_back(std::to_string(value));
    for (const float value : attribute.reals) texts.push_back(formatted("{}", value));
    return texts;
}

// Holds one node against one form of its operator.
class FormJudge {
public:
    FormJudge(const JudgedModel& model, const Target& target, NodeRef ref)
        : shapes_(model.shapes),
          index_(*shapes_.index),
          calls_(model.calls),
          isConstant_(model.isConstant),
          target_(target),
          ref_(ref),
          entry_(index_.node(ref)),
          schema_(lookUpOperator(*entry_.node, index_.opsets(entry_.scope))) {}

    Problems judge(const OperatorRule& rule) {
        problems_.clear();
        hasTypeProblem_ = false;
        for (size_t slot = 0; slot < entry_.inputs.size(); ++slot)
            checkOperand(rule.inputs, slot, schema_->input(slot), entry_.inputs[slot], "input");
        for (size_t slot = 0; slot < entry_.outputs.size(); ++slot)
            checkOperand(rule.outputs, slot, schema_->output(slot), entry_.outputs[slot], "output");
        for (const auto& [name, allowed] : rule.attributes) checkAttribute(name, allowed);
        checkRequiredInputs(rule);
        if (rule.needsEqualBranchRanks) checkBranches();
        if (rule.needsFixedCarriedShapes) checkCarriedShapes();
        if (rule.needsTripCountToStack && entry_.input(0) == kNone && entry_.outputs.size() > carriedCount())
            refuse("target_operand", "needs a trip count to stack the results of the rounds.");
        return problems_;
    }

private:
    void refuse(std::string_view kind, std::string_view complaint, ValueRef operand = kNone) {
        std::string message = aboutNode(*entry_.node, formatted("{} {}", target_.name, complaint));
        if (!std::ranges::contains(problems_, message, &Problem::message))
            problems_.push_back(
                {.kind = kind, .message = std::move(message), .node = ref_, .operand = operand});
    }

    void checkOperand(std::span<const std::pair<std::string, OperandRule>> rules, size_t slot,
                      const OperandInfo* formal, ValueRef value, std::string_view side) {
        if (value == kNone) return;
        const bool isAsGoodAsAbsent =
            formal && formal->isOptional && shapes_.fact(value).followedCount() == 0;
        if (isAsGoodAsAbsent && side == "input" && (isConstant_[value] || target_.foldsConstants)) return;
        const std::string role =
            formatted("the {} {}", side, formal ? quote(formal->name) : std::to_string(slot));
        const TypeNames* types = target_.types ? &*target_.types : nullptr;
        for (const auto& [key, rule] : rules) {
            if (key != std::to_string(slot) && !(formal && key == formal->name)) continue;
            if (rule.types) types = &*rule.types;
            if (rule.mustBeAbsent) refuse("target_operand", formatted("does not support {}.", role));
            for (const ValueRef origin : calls_.origins(value)) {
                checkShape(rule, shapes_.fact(origin), role);
                checkValues(rule, origin, role);
                if (!rule.makers.empty() && !std::ranges::contains(rule.makers, makerOf(origin)))
                    refuse("target_operand",
                           formatted("takes {} only from {}.", role, join(rule.makers, " or ")));
            }
        }
        // A Constant's type is judged where it is read, like an initializer's.
        if (entry_.node->is("Constant")) return;
        for (const ValueRef origin : calls_.origins(value)) checkType(types, origin, role);
    }

    bool isAtBoundary(ValueRef ref) const {
        const Value& value = index_.value(ref);
        return value.scope == kMainScope && ((value.input && !value.initializer) || value.isOutput);
    }

    std::string makerOf(ValueRef value) const {
        const NodeRef producer = index_.value(value).producer;
        return producer == kNone ? "" : qualifiedOperator(*index_.node(producer).node);
    }

    // One wrong type usually stands in all operands, so only the first is told.
    void checkType(const TypeNames* allowed, ValueRef ref, const std::string& role) {
        std::string type = typeNameOf(shapes_.fact(ref));
        if (type.empty() || hasTypeProblem_) return;
        if (const auto narrowed = target_.narrowedTypes.find(type); narrowed != target_.narrowedTypes.end())
            type = narrowed->second;
        const Value& value = index_.value(ref);
        const bool isExempt =
            isAtBoundary(ref) || index_.storedValue(ref) || makerOf(ref) == "QuantizeLinear";
        const size_t before = problems_.size();
        if (target_.boundaryTypes.contains(type) && !isExempt) {
            refuse("target_type",
                   formatted("takes {} only for the model's inputs and outputs, and {} is neither.", type,
                             quote(value.name)),
                   ref);
        } else if (allowed && !allowed->contains(type)) {
            refuse("target_type",
                   formatted("does not take {} for {}. It takes {}.", type, role,
                             join(std::vector<std::string>(allowed->begin(), allowed->end()), ", ")),
                   ref);
        }
        hasTypeProblem_ = problems_.size() > before;
    }

    void checkShape(const OperandRule& rule, const Fact& fact, const std::string& role) {
        if (!fact.dims) return;
        if (rule.rank && !rule.rank->contain(static_cast<double>(fact.dims->size())))
            refuse("target_operand", formatted("needs rank {} for {}, which has rank {}.",
                                               toString(*rule.rank), role, fact.dims->size()));
        const Fact* first = entry_.input(0) == kNone ? nullptr : &shapes_.fact(entry_.input(0));
        const bool hasBatches = first && first->dims && !first->dims->empty() && !fact.dims->empty();
        if (rule.needsSameBatch && hasBatches && first->dims->front() != fact.dims->front())
            refuse("target_operand", formatted("needs the batch {} in {}, which has {}.",
                                               printable(first->dims->front().text()), role,
                                               printable(fact.dims->front().text())));
        for (const int64_t axis : rule.fixedAxes) {
            const auto position = normaliseAxis(axis, fact.dims->size());
            // An unknown may only be beyond our inference, but a symbol is known to vary.
            if (position && !(*fact.dims)[*position].number() && !(*fact.dims)[*position].hasUnknowns())
                refuse("target_operand", formatted("needs a fixed size on axis {} of {}, which has {}.", axis,
                                                   role, printable((*fact.dims)[*position].text())));
        }
    }

    void checkValues(const OperandRule& rule, ValueRef ref, const std::string& role) {
        const NodeRef producer = index_.value(ref).producer;
        const TensorPtr stored = index_.storedValue(ref);
        const bool isStored = stored || (producer != kNone && index_.node(producer).node->is("Constant"));
        const auto followed = shapes_.fact(ref).staticValues();
        const bool folds = isConstant_[ref];
        if (!isStored && (rule.mustBeStored || (rule.mustBeConstant && !folds)))
            refuse("target_operand",
                   formatted("needs a constant for {}, and {} is computed.{}", role,
                             quote(index_.value(ref).name), folds ? " Folding constants makes it one." : ""),
                   ref);
        if (!rule.values) return;
        std::vector<Number> values =
            stored ? readLeadingNumbers(*stored, kMostCheckedValues) : std::vector<Number>();
        if (!stored && followed) values.assign(followed->begin(), followed->end());
        const auto outside = std::ranges::find_if_not(
            values, [&](Number value) { return rule.values->contain(static_cast<double>(value)); });
        if (outside != values.end())
            refuse("target_operand", formatted("takes only {} in {}, which has {}.", toString(*rule.values),
                                               role, formatNumber(*outside, shapes_.fact(ref).element)));
    }

    void checkAttribute(const std::string& name, const std::vector<std::string>& allowed) {
        const auto formal = std::ranges::find(schema_->attributes, name, &AttributeInfo::name);
        for (const Attribute* attribute : calls_.attributes(ref_, name)) {
            if (attribute && allowed.empty())
                refuse("target_attribute", formatted("does not support the attribute {}.", quote(name)));
            if (!attribute && formal != schema_->attributes.end() && formal->preset)
                attribute = &*formal->preset;
            if (!attribute || allowed.empty()) continue;
            for (const std::string& value : valuesAsText(*attribute)) {
                if (!std::ranges::contains(allowed, value))
                    refuse("target_attribute",
                           formatted("does not take {} = {}. It takes {}.", printable(name), printable(value),
                                     printable(join(allowed, ", "))));
            }
        }
    }

    void checkRequiredInputs(const OperatorRule& rule) {
        for (size_t slot = 0; slot < schema_->inputs.size(); ++slot) {
            const std::string& name = schema_->inputs[slot].name;
            for (const auto& [key, operand] : rule.inputs) {
                const bool isMeant = key == name || key == std::to_string(slot);
                if (isMeant && operand.mustBeGiven && entry_.input(slot) == kNone)
                    refuse("target_operand", formatted("needs the input {}.", quote(name)));
            }
        }
    }

    // Those of a Loop follow its trip count and its condition.
    size_t carriedCount() const { return std::max<size_t>(entry_.inputs.size(), 2) - 2; }

    void checkCarriedShapes() {
        if (entry_.bodies.size() != 1) return;
        const std::vector<ValueRef>& results = index_.scope(entry_.bodies[0]).outputs;
        for (size_t i = 0; i < carriedCount() && i + 1 < results.size(); ++i) {
            if (entry_.input(i + 2) == kNone || results[i + 1] == kNone) continue;
            const Fact& first = shapes_.fact(entry_.input(i + 2));
            const Fact& next = shapes_.fact(results[i + 1]);
            if (first.wrappers.empty() && first.dims && next.dims && first.dims != next.dims)
                refuse("target_operand",
                       formatted("needs one shape in all rounds, and {} starts as {} and goes on as {}.",
                                 quote(index_.value(entry_.input(i + 2)).name), toString(first.type()),
                                 toString(next.type())));
        }
    }

    void checkBranches() {
        if (entry_.bodies.size() != 2) return;
        const auto& first = index_.scope(entry_.bodies[0]).outputs;
        const auto& second = index_.scope(entry_.bodies[1]).outputs;
        for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
            if (first[i] == kNone || second[i] == kNone) continue;
            const auto& a = shapes_.fact(first[i]).dims;
            const auto& b = shapes_.fact(second[i]).dims;
            if (a && b && a->size() != b->size())
                refuse("target_operand",
                       formatted("needs one rank in both branches, and output {} has {} and {}.", i,
                                 a->size(), b->size()));
        }
    }

    const Shapes& shapes_;
    const ModelIndex& index_;
    const Calls& calls_;
    const std::vector<bool>& isConstant_;
    const Target& target_;
    NodeRef ref_;
    const IndexedNode& entry_;
    std::shared_ptr<const OperatorInfo> schema_;
    Problems problems_;
    bool hasTypeProblem_ = false;
};

}  // namespace

std::string typeNameOf(const Fact& fact) {
    constexpr std::array kContainers = {"sequence", "optional", "map", "sparse"};
    if (!fact.wrappers.empty()) return kContainers.at(static_cast<size_t>(fact.wrappers.front().kind));
    return fact.element == ElementType::Undefined ? "" : toString(fact.element);
}

std::string toString(const Limits& limits) {
    return limits.lowest == limits.highest ? formatted("{}", limits.lowest)
                                           : formatted("{} to {}", limits.lowest, limits.highest);
}

Problems judgeNode(const JudgedModel& model, const Target& target, NodeRef ref) {
    const Shapes& shapes = model.shapes;
    const IndexedNode& entry = shapes.index->node(ref);
    const Node& node = *entry.node;
    const auto refusal = [&](std::string_view kind, const std::string& complaint) {
        return Problems{{kind, aboutNode(node, formatted("{} {}", target.name, complaint)), ref}};
    };
    const std::vector<OperatorRule>* forms = target.formsOf(node);
    if (!forms) {
        if (node.is("Constant") || (entry.callee != kNone && target.takesFunctions)) return {};
        return refusal("target_operator",
                       entry.callee != kNone
                           ? "does not support functions."
                           : formatted("has no operator {}.", printable(qualifiedOperator(node))));
    }
    const int64_t opset = opsetVersion(shapes.index->opsets(entry.scope), node.domain);
    const auto range = target.opsets.find(node.isStandard() ? "" : node.domain);
    // An opset that the target refuses as a whole is told once, not for each node.
    const bool isOpsetRefused =
        range != target.opsets.end() && !range->second.contain(static_cast<double>(opset));
    FormJudge judge(model, target, ref);
    std::optional<Problems> nearest;
    Limits known{1e9, 0};
    for (const OperatorRule& form : *forms) {
        if (form.opsets)
            known = {std::min(known.lowest, form.opsets->lowest),
                     std::max(known.highest, form.opsets->highest)};
        if (form.opsets && !form.opsets->contain(static_cast<double>(opset))) continue;
        Problems problems = judge.judge(form);
        if (!nearest || problems.size() < nearest->size()) nearest = std::move(problems);
    }
    if (nearest || isOpsetRefused) return nearest.value_or(Problems());
    return refusal("target_opset",
                   formatted("does not have it at opset {}{}.", opset,
                             known.contain(static_cast<double>(opset)) ? "" : ", but at " + toString(known)));
}

}  // namespace scalpel
