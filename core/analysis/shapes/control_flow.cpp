#include "core/analysis/shapes/control_flow.h"

#include <ranges>
#include <utility>

#include "core/analysis/shapes/node_inference.h"
#include "core/base/format.h"

namespace scalpel {
namespace {

Fact withoutValues(const Fact& fact) {
    return {.element = fact.element,
            .wrappers = fact.wrappers,
            .dims = fact.dims,
            .isAssumed = fact.isAssumed,
            .isEmptySequence = fact.isEmptySequence};
}

Fact stacked(const Fact& slice, const Expr& count, int64_t axis) {
    Fact fact = withoutValues(slice);
    const auto position = fact.dims ? normaliseAxis(axis, fact.dims->size() + 1) : std::nullopt;
    if (fact.dims && position)
        fact.dims->insert(fact.dims->begin() + static_cast<ptrdiff_t>(*position), count);
    if (!position) fact.dims.reset();
    return fact;
}

struct ControlFlow {
    const ModelIndex& index;
    const Operands& in;
    const std::string& id;
    const InferBody& inferBody;

    Fact input(size_t slot) const { return in.has(slot) ? *in.facts[slot] : Fact(); }
    std::string idOf(size_t output) const { return formatted("{}.{}", id, output); }

    int64_t listEntry(std::string_view attribute, size_t i) const {
        return i < in.node.integers(attribute).size() ? in.node.integers(attribute)[i] : 0;
    }

    std::vector<Fact> branch(ScopeRef thenBody, ScopeRef elseBody) const {
        const std::vector<FactPtr> yes = inferBody(thenBody, {});
        const std::vector<FactPtr> no = inferBody(elseBody, {});
        const Fact condition = input(0);
        std::vector<Fact> outputs;
        for (const auto [a, b] : std::views::zip(yes, no)) {
            if (condition.values == Exprs{1} || condition.values == Exprs{0}) {
                outputs.push_back(condition.values == Exprs{1} ? *a : *b);
                outputs.back().isAssumed |= condition.isAssumed;
            } else if (a->element == ElementType::Undefined || b->element == ElementType::Undefined) {
                const Fact& typed = a->element == ElementType::Undefined ? *b : *a;
                outputs.push_back({typed.element, typed.wrappers});
            } else {
                outputs.push_back(commonFact(*a, *b, idOf(outputs.size())));
            }
        }
        return outputs;
    }

    bool goesRoundOnce() const {
        const bool hasTrips =
            !in.has(0) || (in.values(0) && in.values(0)->size() == 1 && isAtLeast(in.values(0)->front(), 1));
        return hasTrips && (!in.has(1) || (input(1).values == Exprs{1} && !input(1).isAssumed));
    }

    // A carried value keeps the dimensions that every iteration keeps.
    std::vector<Fact> loop(ScopeRef body) const {
        constexpr size_t kFirstCarried = 2;
        std::vector<Fact> arguments = {{ElementType::Int64, {}, Exprs()}, withoutValues(input(1))};
        if (!in.has(1)) arguments[1] = {ElementType::Bool, {}, Exprs()};
        arguments[0].values = Exprs{Expr::unknownSize(id + ".iteration")};
        for (size_t slot = kFirstCarried; slot < in.facts.size(); ++slot) {
            arguments.push_back(withoutValues(input(slot)));
            if (!isWorthIterating(index, body))
                arguments.back() = {input(slot).element, input(slot).wrappers};
        }
        std::vector<FactPtr> results;
        for (bool changed = true; std::exchange(changed, false);) {
            results = inferBody(body, arguments);
            for (size_t slot = kFirstCarried; slot < arguments.size() && slot <= results.size(); ++slot) {
                Fact& carried = arguments[slot];
                if (!carried.dims && !carried.isEmptySequence) continue;
                Fact next = withoutValues(*results[slot - 1]);
                next.element = carried.element;
                next.wrappers = carried.wrappers;
                next = commonFact(carried, next, idOf(slot - kFirstCarried));
                changed |= std::exchange(carried, next) != next;
            }
        }

        // A size that changes is another one after the last round than in it.
        std::vector<Fact> outputs;
        for (size_t slot = kFirstCarried; slot < arguments.size(); ++slot) {
            const Fact& carried = arguments[slot];
            outputs.push_back(
                carried.dims ? commonFact(withoutValues(input(slot)), carried, idOf(outputs.size()) + ".last")
                             : carried);
        }
        const bool alwaysGoesOn = !in.has(1) && in.values(0) && in.values(0)->size() == 1 &&
                                  !results.empty() &&
                                  (results[0]->values == Exprs{1} || index.scope(body).inputs.size() < 2 ||
                                   index.scope(body).outputs[0] == index.scope(body).inputs[1]);
        const Expr count =
            alwaysGoesOn ? maximum(in.values(0)->front(), 0) : Expr::unknownSize(id + ".count");
        for (size_t i = outputs.size() + 1; i < results.size(); ++i) {
            outputs.push_back(stacked(*results[i], count, 0));
            // If there is no round, ONNX Runtime gives the stack any empty shape.
            outputs.back().isAssumed |= input(0).isAssumed || !goesRoundOnce();
        }
        return outputs;
    }

    std::vector<Fact> scan(ScopeRef body) const {
        const size_t carried = in.facts.size() - scannedInputCount(in.node);
        Expr count = Expr::unknownSize(id + ".count");
        std::vector<Fact> arguments;
        for (size_t slot = 0; slot < in.facts.size(); ++slot) {
            Fact& argument = arguments.emplace_back(withoutValues(input(slot)));
            if (slot < carried || !argument.dims) continue;
            const auto axis =
                normaliseAxis(listEntry("scan_input_axes", slot - carried), argument.dims->size());
            if (axis) {
                count = (*argument.dims)[*axis];
                argument.dims->erase(argument.dims->begin() + static_cast<ptrdiff_t>(*axis));
            }
        }
        std::vector<Fact> outputs;
        for (const FactPtr& result : inferBody(body, arguments)) {
            const size_t i = outputs.size();
            outputs.push_back(i < carried
                                  ? arguments[i]
                                  : stacked(*result, count, listEntry("scan_output_axes", i - carried)));
        }
        return outputs;
    }

    std::vector<Fact> sequenceMap(ScopeRef body) const {
        std::vector<Fact> arguments;
        for (size_t slot = 0; slot < in.facts.size(); ++slot) {
            Fact& argument = arguments.emplace_back(input(slot));
            if (!argument.wrappers.empty()) argument.wrappers.erase(argument.wrappers.begin());
        }
        std::vector<Fact> outputs;
        for (const FactPtr& result : inferBody(body, arguments)) {
            Fact& output = outputs.emplace_back(withoutValues(*result));
            output.wrappers.insert(output.wrappers.begin(), {Wrapper::Kind::Sequence});
        }
        return outputs;
    }
};

}  // namespace

bool isWorthIterating(const ModelIndex& index, ScopeRef body) {
    constexpr int kDeepestIteratedLoop = 3;
    int loops = 0;
    for (ScopeRef scope = body; index.scope(scope).owner != kNone; scope = index.scope(scope).parent) {
        if (!index.node(index.scope(scope).owner).node->is("If")) ++loops;
    }
    return loops <= kDeepestIteratedLoop;
}

std::vector<Fact> inferControlFlow(const ModelIndex& index, NodeRef node, const Operands& in,
                                   const std::string& id, const InferBody& inferBody) {
    const ControlFlow flow{index, in, id, inferBody};
    const ScopeRef body = index.body(node, "body");
    const ScopeRef thenBody = index.body(node, "then_branch");
    const ScopeRef elseBody = index.body(node, "else_branch");
    if (in.node.is("If") && thenBody != kNone && elseBody != kNone) return flow.branch(thenBody, elseBody);
    if (in.node.is("Loop") && body != kNone) return flow.loop(body);
    if (in.node.is("Scan") && body != kNone && in.opset >= 9) return flow.scan(body);
    if (in.node.is("SequenceMap") && body != kNone) return flow.sequenceMap(body);
    for (const ScopeRef other : index.node(node).bodies) inferBody(other, {});
    return {};
}

}  // namespace scalpel
