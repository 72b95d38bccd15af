#include "core/edit/compose/steps.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/model/address.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

ValueRef requireAmong(const ModelIndex& index, std::span<const ValueRef> ends, std::string_view name,
                      std::string_view kind) {
    const ValueRef value = index.lookUp(kMainScope, name);
    if (std::ranges::contains(ends, value)) return value;
    StringList names;
    for (const ValueRef end : ends) names.emplace_back(index.value(end).name);
    fail("{} is not an {} of the model. Its {}s are {}.", quote(name), kind, kind, quoteSome(names, 8));
}

}  // namespace

StepBuilder::StepBuilder(Draft& draft, InsertionPoint point, const std::string& end, std::string_view layer)
    : Builder(draft, point, {.stem = end, .nodePrefix = formatted("/{}/", layer)}) {}

std::string StepBuilder::floats(const Integers& dims, const std::vector<Number>& values) {
    return constant(makeTensor(ElementType::Float, dims, values));
}

std::string StepBuilder::scalar(Number value, ElementType element) {
    return constant(makeTensor(element, {}, std::array{value}));
}

std::string StepBuilder::castUnlessEqual(const std::string& tensor, ElementType from, ElementType to) {
    return from == to ? tensor : cast(tensor, to);
}

std::string StepBuilder::transpose(const std::string& tensor, const Integers& order) {
    return op("Transpose", {tensor}, {intsAttribute("perm", order)});
}

std::string StepBuilder::slice(const std::string& tensor, int64_t axis, int64_t start, int64_t end) {
    return op("Slice", {tensor, int64s({start}), int64s({end}), int64s({axis})});
}

std::string StepBuilder::concat(StringList parts, int64_t axis) {
    return op("Concat", std::move(parts), {intAttribute("axis", axis)});
}

std::string StepBuilder::along(const std::string& op, const std::string& tensor, int64_t axis) {
    Node node{op, {tensor}};
    setIntegers(node, "axes", {axis});
    return Builder::op(op, node.inputs, node.attributes);
}

ModelOutput requireOutput(const Draft& draft, std::string_view name) {
    const ModelIndex& index = draft.index();
    const ValueRef ref = requireAmong(index, index.scope(kMainScope).outputs, name, "output");
    const Value& value = index.value(ref);
    if (value.producer == kNone) fail("The output {} is made by no node.", quote(name));
    Type type = draft.shapes().type(ref);
    if (!type.isKnown() || !type.isTensor() || !type.shape)
        fail("The output {} must be a tensor of a known rank, and it is {}.", quote(name), toString(type));
    // What the file declares is what callers know, and it may tell more.
    const std::optional<Shape> declared = value.stored ? value.stored->type.shape : std::nullopt;
    for (size_t axis = 0; declared && declared->size() == type.shape->size() && axis < declared->size();
         ++axis) {
        if ((*type.shape)[axis] == Dim()) (*type.shape)[axis] = (*declared)[axis];
    }
    return {ref, std::string(name), type};
}

ValueRef requireFedInput(const ModelIndex& index, std::string_view name) {
    const ValueRef input = requireAmong(index, index.requiredInputs(), name, "input");
    const Value& value = index.value(input);
    if (value.isOutput) fail("The input {} is an output too, so it cannot change alone.", quote(name));
    if (!value.input->type.isKnown() || !value.input->type.isTensor())
        fail("The input {} must be a tensor, and it is {}.", quote(name), toString(value.input->type));
    return input;
}

void requireFloats(const ModelOutput& output) {
    if (!isFloat(output.type.element) || traits(output.type.element).bits < 16)
        fail("The output {} must hold floats, and it is {}.", quote(output.name), toString(output.type));
}

std::string releaseName(Draft& draft, const ModelOutput& output) {
    std::string inner = draft.freshName(output.name + "_raw");
    renameInNodes(draft, output.value, inner);
    Graph& graph = draft.graph(kMainScope);
    std::erase_if(graph.valueInfos, [&](const ValueInfo& info) { return info.name == output.name; });
    if (draft.shapes().fact(output.value).isAssumed) graph.valueInfos.push_back({inner, output.type});
    return inner;
}

void replaceOutput(Draft& draft, const std::string& output, std::vector<ValueInfo> results) {
    std::vector<ValueInfo>& outputs = draft.graph(kMainScope).outputs;
    const auto isOld = [&](const ValueInfo& info) { return info.name == output; };
    const auto old = std::ranges::find_if(outputs, isOld);
    const ptrdiff_t position = old - outputs.begin();
    if (results.front().name == output) {
        results.front().other = old->other;
    } else if (draft.shapes().fact(draft.index().lookUp(kMainScope, output)).isAssumed) {
        draft.graph(kMainScope).valueInfos.push_back(*old);
    }
    std::erase_if(outputs, isOld);
    outputs.insert_range(outputs.begin() + position, results);
    draft.commit();
    StringList described;
    for (const ValueInfo& result : results)
        described.push_back(formatted("{} ({})", quote(result.name), toString(result.type)));
    draft.report.notes.insert(draft.report.notes.begin(),
                              formatted("The model now returns {}.", join(described, ", ")));
}

Number requireNumber(std::string_view word, std::string_view meaning) {
    const std::optional<Number> number = parseNumber(word);
    if (!number || !std::isfinite(static_cast<float>(*number)))
        fail("The {} must be a number, not {}.", meaning, quote(word));
    return *number;
}

std::string likelyOutput(const ModelIndex& index, std::span<const ValueRef> selected) {
    const std::vector<ValueRef>& outputs = index.scope(kMainScope).outputs;
    const auto chosen = std::ranges::find_first_of(outputs, selected);
    return outputs.empty()
               ? ""
               : std::string(index.value(chosen == outputs.end() ? outputs.front() : *chosen).name);
}

Arguments suggestOutput(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    return {{"output", {likelyOutput(snapshot.index(), selected)}}};
}

}  // namespace scalpel
