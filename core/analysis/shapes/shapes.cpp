#include "core/analysis/shapes/shapes.h"

#include <algorithm>

#include "core/analysis/shapes/control_flow.h"
#include "core/analysis/shapes/node_inference.h"

namespace scalpel {
namespace {

// Functions that call each other can stand for an astronomic number of nodes.
constexpr size_t kMostVisitsInCalls = 2'000'000;

using Attributes = std::vector<Attribute>;

// It has no owner, so that copies of the pointer need no counting.
FactPtr unknownFact() {
    static const Fact kUnknown;
    return {FactPtr(), &kUnknown};
}

FactDigest digestOf(const Fact& fact) {
    const auto isOpen = [](const std::optional<Exprs>& exprs) {
        return exprs && std::ranges::any_of(*exprs, &Expr::hasUnknowns);
    };
    return {fact.element, fact.dims.has_value(), isOpen(fact.dims), isOpen(fact.values), fact.isAssumed};
}

// One pass over a model, in topological order.
class Walk {
public:
    Walk(Shapes& shapes, const Shapes* last, OperatorTypes& types, NamedDimensions named,
         const Progress& progress)
        : shapes_(shapes),
          index_(*shapes.index),
          last_(last),
          types_(types),
          named_(named),
          progress_(progress) {
        shapes_.facts.assign(index_.values().size(), unknownFact());
        shapes_.digests.resize(index_.values().size());
        if (!last_) return;
        lastNodes_ = matchNodes(index_, *last_->index);
        hasSameOpsets_ = haveSameOpsets(*index_.model(), *last_->index->model());
    }

    void run() {
        inferScope(kMainScope, {});
        for (ScopeRef scope = 1; scope < std::ssize(index_.scopes()); ++scope) {
            if (index_.scope(scope).owner == kNone && !acrossCalls_.contains(scope)) inferScope(scope, {});
        }
        for (const auto& [scope, facts] : acrossCalls_) {
            for (const auto& [value, fact] : facts) store(value, fact);
        }
    }

private:
    struct Call {
        ScopeRef function;
        Attributes attributes;
        std::string id;
    };

    std::string idOf(std::string_view name) const {
        return (calls_.empty() ? "" : calls_.back().id + "/").append(name);
    }

    void set(ValueRef value, FactPtr fact) {
        if (!calls_.empty()) {
            FactPtr& common = acrossCalls_[calls_.back().function][value];
            common =
                !common ? fact : std::make_shared<Fact>(commonFact(*common, *fact, formatted("v{}", value)));
        }
        store(value, std::move(fact));
    }

    void store(ValueRef value, FactPtr fact) {
        shapes_.digests[value] = digestOf(*fact);
        shapes_.facts[value] = std::move(fact);
    }

    void keep(ValueRef value, ValueRef then) {
        // Sharing a fact writes to its count, and the processor would wait for each in turn.
        constexpr ValueRef kLookAhead = 16;
        if (then + kLookAhead < std::ssize(last_->facts))
            __builtin_prefetch(last_->facts[then + kLookAhead].get(), 1);
        shapes_.facts[value] = last_->facts[then];
        shapes_.digests[value] = last_->digests[then];
    }

    // A shape in the file may be stale, so it only fills in what inference could not tell at all.
    void setInferred(ValueRef ref, Fact fact, const std::string& id) {
        if (ref == kNone) return;
        const Value& value = index_.value(ref);
        const ValueInfo* declared = value.input && value.input->type.isKnown() ? value.input : value.stored;
        if (declared && declared->type.isKnown() && !fact.dims && !fact.isEmptySequence) {
            Type type = declared->type;
            const bool isOpaque = fact.element == ElementType::Undefined;
            if (!isOpaque && type.shape) type.shape = Shape(type.shape->size());
            if (isOpaque || (type.element == fact.element && type.wrappers == fact.wrappers && type.shape)) {
                fact = factOf(type, id);
                fact.isAssumed = true;
            }
        }
        set(ref, std::make_shared<Fact>(std::move(fact)));
    }

    Fact sourceFact(ValueRef ref) const {
        const Value& value = index_.value(ref);
        if (value.sparse) return factOf(value.sparse->denseType(), {});
        const std::string id = formatted("{}:{}", value.name.size(), value.name);
        const bool isFed = value.input && (!value.initializer || index_.isOverridable(ref));
        Fact fact = isFed ? factOf(value.input->type, id) : factOf(*value.initializer);
        if (isFed && value.initializer) {
            Fact preset = factOf(*value.initializer);
            preset.isAssumed = true;
            // Only a default that can give a shape is worth assuming.
            const bool isSmall = preset.values || preset.followedCount().value_or(9) <= 8;
            if (!fact.dims || (isSmall && preset.dims == fact.dims)) return preset;
        }
        for (size_t axis = 0; named_ == NamedDimensions::Distrusted && fact.dims && axis < fact.dims->size();
             ++axis) {
            Expr& dim = (*fact.dims)[axis];
            if (dim.number() || dim.hasUnknowns()) continue;
            dim = Expr::unknownSize(axis == 0 ? "leading:" + dim.text() : formatted("{}.{}", id, axis));
        }
        nameUnknownValues(fact, id);
        return fact;
    }

    static bool isSameSource(const Value& now, const Value& then) {
        if (now.sparse || then.sparse || (now.input && now.initializer) || (then.input && then.initializer))
            return false;
        return now.input ? then.input && now.input->type == then.input->type
                         : then.initializer && *now.initializer == *then.initializer;
    }

    void setSource(ValueRef ref) {
        const Value& value = index_.value(ref);
        const ValueRef then =
            last_ && value.scope == kMainScope ? last_->index->lookUpOwn(kMainScope, index_, ref) : kNone;
        if (then != kNone && isSameSource(value, last_->index->value(then))) return keep(ref, then);
        set(ref, std::make_shared<Fact>(sourceFact(ref)));
    }

    std::vector<FactPtr> inferScope(ScopeRef ref, std::span<const Fact> arguments) {
        const Scope& scope = index_.scope(ref);
        // Those that no node makes come first.
        for (const ValueRef value : scope.values) {
            if (index_.value(value).producer != kNone) break;
            if (index_.value(value).initializer || index_.value(value).sparse) setSource(value);
        }
        for (size_t i = 0; i < scope.inputs.size(); ++i) {
            const ValueRef input = scope.inputs[i];
            if (ref == kMainScope) {
                setSource(input);
            } else if (i < arguments.size() || !index_.value(input).initializer) {
                setInferred(input, i < arguments.size() ? arguments[i] : Fact(),
                            idOf(formatted("i{}", input)));
            }
        }
        for (const NodeRef node : scope.order) {
            if (++visits_ % 1024 == 0)
                progress_.report(std::min(visits_, index_.nodes().size()), index_.nodes().size());
            if (!reuse(node)) infer(node);
        }
        return shapes_.factsOf(scope.outputs);
    }

    bool reuse(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        if (!last_ || lastNodes_[ref] == kNone || !entry.bodies.empty() || entry.callee != kNone ||
            index_.scope(entry.scope).function)
            return false;
        const ModelIndex& lastIndex = *last_->index;
        const IndexedNode& before = lastIndex.node(lastNodes_[ref]);
        const Scope& lastScope = lastIndex.scope(before.scope);
        if (before.callee != kNone || lastScope.hasCycle || lastScope.function ||
            last_->problems.contains(lastNodes_[ref]))
            return false;
        if (!hasSameOpsets_ && opsetVersion(index_.model()->opsets, entry.node->domain) !=
                                   opsetVersion(lastIndex.model()->opsets, entry.node->domain))
            return false;
        // The file's own declarations may have changed, so what rests on them, or could, is redone.
        const auto isSettled = [&](ValueRef output) {
            return output == kNone || (last_->digests[output].hasDims && !last_->digests[output].isAssumed);
        };
        if (!shapes_.agreeWith(*last_, entry.inputs, before.inputs) ||
            !std::ranges::all_of(before.outputs, isSettled))
            return false;
        for (size_t i = 0; i < entry.outputs.size(); ++i) {
            if (entry.outputs[i] != kNone) keep(entry.outputs[i], before.outputs[i]);
        }
        return true;
    }

    // Gives the attributes that refer to the enclosing call their values.
    std::optional<Node> bind(const Node& node) const {
        if (!node.refersToCaller()) return std::nullopt;
        Node bound = node;
        bound.attributes.clear();
        const std::span<const Attribute> given =
            calls_.empty() ? std::span<const Attribute>() : calls_.back().attributes;
        for (const Attribute& attribute : node.attributes) {
            const auto source = std::ranges::find(given, attribute.reference, &Attribute::name);
            if (!attribute.reference.empty() && source == given.end()) continue;
            bound.attributes.push_back(attribute.reference.empty() ? attribute : *source);
            bound.attributes.back().name = attribute.name;
        }
        return bound;
    }

    std::vector<Fact> inferCall(ScopeRef callee, const Operands& in, const std::string& id) {
        if (std::ranges::contains(calls_, callee, &Call::function) || calls_.size() == kDeepestCall ||
            visits_ > index_.nodes().size() + kMostVisitsInCalls) {
            return {};
        }
        calls_.push_back({callee, in.node.attributes, id});
        calls_.back().attributes.append_range(index_.scope(callee).function->defaults);
        acrossCalls_.try_emplace(callee);
        std::vector<Fact> arguments;
        for (const FactPtr& fact : in.facts) arguments.push_back(fact ? *fact : Fact());
        const std::span<const ValueRef> parameters = index_.scope(callee).inputs;
        for (size_t i = 0; i < parameters.size(); ++i) {
            if (!in.has(i)) omitted_.push_back(parameters[i]);
        }
        std::vector<Fact> outputs;
        for (const FactPtr& fact : inferScope(callee, arguments)) outputs.push_back(*fact);
        std::erase_if(omitted_, [&](ValueRef value) { return index_.value(value).scope == callee; });
        calls_.pop_back();
        return outputs;
    }

    void infer(NodeRef ref) {
        const IndexedNode& entry = index_.node(ref);
        const std::optional<Node> bound = bind(*entry.node);
        std::vector<FactPtr> inputs = shapes_.factsOf(entry.inputs);
        for (size_t slot = 0; slot < inputs.size(); ++slot) {
            if (std::ranges::contains(omitted_, entry.inputs[slot])) inputs[slot] = nullptr;
        }
        const Operands in{bound ? *bound : *entry.node, index_.standardOpset(entry.scope), inputs};
        const std::string id = idOf(std::to_string(entry.node->id));

        NodeFacts result;
        if (entry.callee != kNone) {
            result.outputs = inferCall(entry.callee, in, id);
        } else if (!entry.bodies.empty()) {
            const auto inferBody = [this](ScopeRef body, std::span<const Fact> arguments) {
                return inferScope(body, arguments);
            };
            result.outputs = inferControlFlow(index_, ref, in, id, inferBody);
        } else {
            result = inferNode(in, index_.opsets(entry.scope), id, types_, progress_);
        }
        // A later round of a loop knows better, but a later call says nothing about this one.
        if (calls_.empty()) shapes_.problems.erase(ref);
        if (!result.problem.empty()) shapes_.problems[ref] = result.problem;
        result.outputs.resize(entry.outputs.size());
        for (size_t i = 0; i < entry.outputs.size(); ++i) {
            setInferred(entry.outputs[i], std::move(result.outputs[i]), id + "." + std::to_string(i));
        }
    }

    Shapes& shapes_;
    const ModelIndex& index_;
    const Shapes* last_;
    OperatorTypes& types_;
    NamedDimensions named_;
    const Progress& progress_;
    std::vector<NodeRef> lastNodes_;  // By NodeRef.
    bool hasSameOpsets_ = false;
    std::vector<Call> calls_;
    std::vector<ValueRef> omitted_;  // The parameters that the running calls leave out.
    std::map<ScopeRef, std::unordered_map<ValueRef, FactPtr>> acrossCalls_;
    size_t visits_ = 0;
};

}  // namespace

std::vector<FactPtr> Shapes::factsOf(std::span<const ValueRef> values) const {
    std::vector<FactPtr> result;
    result.reserve(values.size());
    for (const ValueRef value : values) result.push_back(value == kNone ? nullptr : facts[value]);
    return result;
}

std::shared_ptr<const Shapes> ShapeInferrer::infer(std::shared_ptr<const ModelIndex> index,
                                                   const Progress& progress, const Shapes* earlier) {
    const std::scoped_lock lock(mutex_);
    auto shapes = std::make_shared<Shapes>(std::move(index));
    Walk(*shapes, earlier ? earlier : last_.get(), types_, named_, progress).run();
    last_ = shapes;
    return shapes;
}

}  // namespace scalpel
