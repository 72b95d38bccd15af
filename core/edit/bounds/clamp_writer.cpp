#include "core/edit/bounds/clamp_writer.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

void requireHoldable(const Draft& draft, ValueRef tensor, Number bound) {
    const Type type = draft.shapes().type(tensor);
    const std::string name = quote(draft.index().value(tensor).name);
    if (!type.isKnown()) fail("{} cannot be bounded: nothing in the model tells its element type.", name);
    const bool isNumeric = isInteger(type.element) ? traits(type.element).bits >= 8
                                                   : isFloat(type.element) && traits(type.element).bits >= 16;
    if (!type.isTensor() || !isNumeric)
        fail("{} cannot be bounded: Min does not take {}.", name, toString(type));
    const Number largest = traits(type.element).largest;
    if (bound > largest || bound < lowestValue(type.element)) {
        fail("{} is {}, which cannot hold the bound {}. Its range is {} to {}.", name, toString(type.element),
             formatNumber(bound, ElementType::Double), formatNumber(lowestValue(type.element), type.element),
             formatNumber(largest, type.element));
    }
    // A fraction may be rounded to the nearest float, but a count must stay the number that was promised.
    const Number stored = readLeadingNumbers(*makeTensor(type.element, {}, {&bound, 1}), 1).front();
    if (stored != bound && (isInteger(type.element) || bound == std::trunc(bound))) {
        fail("{} is {}, which cannot hold the bound {}. The nearest that it can is {}.", name,
             toString(type.element), formatNumber(bound, ElementType::Double),
             formatNumber(stored, type.element));
    }
}

// Right after the tensor's definition, where every reader can see the new nodes.
Builder clampBuilder(Draft& draft, ValueRef tensor) {
    const std::string name(draft.index().value(tensor).name);
    return {draft,
            afterDefinition(draft.index(), tensor),
            {.stem = name, .nodePrefix = name + "_bound_", .doc = std::string(kClampDoc)}};
}

// It is a node, so that it bears the mark of a bound too.
std::string addLimit(Builder& builder, TensorPtr limit) {
    return builder.op("Constant", {}, {tensorAttribute("value", std::move(limit))},
                      builder.freshName("upper_bound"));
}

enum class Form : uint8_t { Min, LessWhere, BetweenCasts };

Form chooseForm(ElementType element, int64_t opset) {
    // ONNX Runtime has no Min for the 16-bit integers.
    const bool isShort = isInteger(element) && traits(element).bits == 16;
    if (!isInteger(element) || (opset >= 12 && !isShort)) return Form::Min;
    const bool hasWhere = opset >= 9 && (element == ElementType::Int32 || element == ElementType::Int64);
    return hasWhere ? Form::LessWhere : Form::BetweenCasts;
}

TensorPtr makeLimit(const Draft& draft, const ClampRequest& request, ElementType element, bool canBroadcast) {
    if (request.elements.empty() && canBroadcast) return makeTensor(element, {}, {&request.bound, 1});
    const Fact& fact = draft.shapes().fact(request.tensor);
    const auto count = fact.followedCount();
    if (!count) {
        fail("{} cannot be bounded below opset 8, where Min needs a constant of the same, fixed shape.",
             quote(draft.index().value(request.tensor).name));
    }
    std::vector<Number> limits(*count, request.bound);
    for (size_t i = 0; i < request.elements.size(); ++i) {
        if (!request.elements[i]) limits.at(i) = traits(element).largest;
    }
    return makeTensor(element, fact.staticDims().value_or(Integers()), limits);
}

bool isReadOnlyBy(const ModelIndex& index, ValueRef limit, const Clamp& clamp) {
    return !index.value(limit).isOutput && std::ranges::all_of(index.value(limit).uses, [&](const Use& use) {
        return use.reader == clamp.node || std::ranges::contains(clamp.helpers, use.reader);
    });
}

void removeLimit(Draft& draft, const Clamp& clamp) {
    const Value& limit = draft.index().value(clamp.limit);
    if (!isReadOnlyBy(draft.index(), clamp.limit, clamp) || limit.input) return;
    if (limit.producer != kNone) draft.remove(limit.producer);
    if (limit.initializer) std::erase(draft.graph(limit.scope).initializers, *limit.initializer);
}

}  // namespace

void insertClamp(Draft& draft, const ClampRequest& request) {
    requireHoldable(draft, request.tensor, request.bound);
    const Value& value = draft.index().value(request.tensor);
    const ElementType element = draft.shapes().fact(request.tensor).element;
    const int64_t opset = draft.index().standardOpset(value.scope);
    if (opset == 0)
        fail("{} cannot be bounded: its graph does not import the standard operators.", quote(value.name));
    const Form form = chooseForm(element, opset);
    const bool coversOutput = request.coversGraphOutputs && value.isOutput && value.producer != kNone;
    const std::string name(value.name);
    const auto [source, result] =
        coversOutput ? openGapAfterProducer(draft, request.tensor, name + "_unbounded")
                     : openGapBefore(draft, request.tensor, request.readers, name + "_bounded");

    Builder builder = clampBuilder(draft, request.tensor);
    const ElementType compared = form == Form::BetweenCasts ? ElementType::Float : element;
    const std::string limit = addLimit(builder, makeLimit(draft, request, compared, opset >= 8));
    if (form == Form::Min) {
        builder.op("Min", {source, limit}, {}, result);
    } else if (form == Form::LessWhere) {
        const std::string isBelow = builder.op("Less", {source, limit}, {}, builder.freshName("below_bound"));
        builder.op("Where", {isBelow, source, limit}, {}, result);
    } else {
        const std::string real = builder.cast(source, compared, builder.freshName("real"));
        const std::string bounded = builder.op("Min", {real, limit}, {}, builder.freshName("real_bounded"));
        builder.cast(bounded, element, result);
    }
}

void changeClamp(Draft& draft, const Clamp& clamp, Number bound) {
    requireHoldable(draft, clamp.tensor, bound);
    const ModelIndex& index = draft.index();
    const TensorPtr old = index.constant(clamp.limit);
    std::vector<Number> limits = readLeadingNumbers(*old, UINT32_MAX);
    std::ranges::replace(limits, clamp.bound, bound);
    const TensorPtr limit = makeTensor(old->element, old->dims, limits);
    if (readLeadingNumbers(*limit, UINT32_MAX) == readLeadingNumbers(*old, UINT32_MAX)) return;

    const Value& stored = index.value(clamp.limit);
    if (stored.producer != kNone && isReadOnlyBy(index, clamp.limit, clamp)) {
        draft.node(stored.producer).attributes = {tensorAttribute("value", limit)};
        return;
    }
    // Another tool has folded the limit, or shared it with other nodes.
    std::vector<Use> uses(std::from_range, stored.uses);
    std::erase_if(uses, [&](const Use& use) {
        return use.reader != clamp.node && !std::ranges::contains(clamp.helpers, use.reader);
    });
    Builder builder = clampBuilder(draft, clamp.tensor);
    rewire(draft, uses, addLimit(builder, limit));
    removeLimit(draft, clamp);
}

void removeClamp(Draft& draft, const Clamp& clamp) {
    const Value& tensor = draft.index().value(clamp.tensor);
    const Value& result = draft.index().value(clamp.result);
    if (!result.isOutput) {
        rewire(draft, result.uses, tensor.name);
    } else if (canMakeOutput(draft.index(), clamp.tensor, clamp.result)) {
        renameInNodes(draft, clamp.tensor, std::string(result.name));
    } else {
        fail("The bounded value {} is an output. Unmark it first.", quote(result.name));
    }
    draft.remove(clamp.node);
    for (const NodeRef helper : clamp.helpers) draft.remove(helper);
    removeLimit(draft, clamp);
}

}  // namespace scalpel
