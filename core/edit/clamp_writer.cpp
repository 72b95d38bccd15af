#include "core/edit/clamp_writer.h"

#include <algorithm>

#include "core/base/text.h"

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

// Adds nodes right after a tensor's definition, where every reader can see them.
class Builder {
public:
    Builder(Draft& draft, ValueRef tensor) : draft_(draft), value_(draft.index().value(tensor)) {}

    std::string name(std::string_view suffix) const {
        return draft_.freshName(formatted("{}_{}", value_.name, suffix));
    }

    std::string add(const std::string& op, std::vector<std::string> inputs, std::string output,
                    std::vector<Attribute> attributes = {}) const {
        Node node{.op = op,
                  .inputs = std::move(inputs),
                  .outputs = {output},
                  .attributes = std::move(attributes),
                  .name = name("bound_" + op),
                  .doc = std::string(kClampDoc)};
        if (value_.producer == kNone) {
            draft_.insertFirst(value_.scope, std::move(node));
        } else {
            draft_.insertAfter(value_.producer, std::move(node));
        }
        return output;
    }

    // A Constant node is valid in every graph and IR version, which an initializer is not.
    std::string addLimit(TensorPtr limit) const {
        return add("Constant", {}, name("upper_bound"), {tensorAttribute("value", std::move(limit))});
    }

private:
    Draft& draft_;
    const Value& value_;
};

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

void rewire(Draft& draft, std::span<const Use> uses, const std::string& name) {
    for (const Use& use : uses) draft.node(use.reader).inputs[use.slot] = name;
}

void renameResult(Draft& draft, const Value& value, const std::string& name) {
    std::ranges::replace(draft.node(value.producer).outputs, value.name, name);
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
    const Builder builder(draft, request.tensor);

    std::string source(value.name);
    std::string result = source;
    if (request.coversGraphOutputs && value.isOutput && value.producer != kNone) {
        // An output keeps its name, so here it is the unclamped value that gets a new one.
        source = builder.name("unbounded");
        renameResult(draft, value, source);
    } else {
        result = builder.name("bounded");
        rewire(draft, request.readers, result);
    }

    const ElementType compared = form == Form::BetweenCasts ? ElementType::Float : element;
    const std::string limit = builder.addLimit(makeLimit(draft, request, compared, opset >= 8));
    const auto castTo = [](ElementType to) {
        return std::vector{intAttribute("to", static_cast<int64_t>(to))};
    };
    if (form == Form::Min) {
        builder.add("Min", {source, limit}, result);
    } else if (form == Form::LessWhere) {
        builder.add("Where",
                    {builder.add("Less", {source, limit}, builder.name("below_bound")), source, limit},
                    result);
    } else {
        const std::string real = builder.add("Cast", {source}, builder.name("real"), castTo(compared));
        builder.add("Cast", {builder.add("Min", {real, limit}, builder.name("real_bounded"))}, result,
                    castTo(element));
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
    std::vector<Use> uses = stored.uses;
    std::erase_if(uses, [&](const Use& use) {
        return use.reader != clamp.node && !std::ranges::contains(clamp.helpers, use.reader);
    });
    rewire(draft, uses, Builder(draft, clamp.tensor).addLimit(limit));
    removeLimit(draft, clamp);
}

void removeClamp(Draft& draft, const Clamp& clamp) {
    const Value& tensor = draft.index().value(clamp.tensor);
    const Value& result = draft.index().value(clamp.result);
    if (!result.isOutput) {
        rewire(draft, result.uses, std::string(tensor.name));
    } else if (tensor.producer != kNone && !tensor.isOutput && tensor.scope == result.scope) {
        renameResult(draft, tensor, std::string(result.name));
        rewire(draft, tensor.uses, std::string(result.name));
    } else {
        fail("The bounded value {} is an output. Unmark it first.", quote(result.name));
    }
    draft.remove(clamp.node);
    for (const NodeRef helper : clamp.helpers) draft.remove(helper);
    removeLimit(draft, clamp);
}

}  // namespace scalpel
