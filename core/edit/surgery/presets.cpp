#include <algorithm>

#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"

// These add results that nothing reads yet. In the main graph they become outputs, so that they are of use at
// once.

namespace scalpel {
namespace {

constexpr int64_t kMostParts = 1024;

// The tensors that a preset works on, and the innermost of their graphs.
struct Sources {
    ScopeRef scope = kMainScope;
    std::vector<ValueRef> tensors;
    StringList names;
};

Sources findSources(const ModelIndex& index, const StringList& words) {
    if (words.empty()) fail("No tensor is given.");
    Sources sources;
    for (const std::string& word : words) {
        const ValueRef tensor = requireValue(index, word);
        sources.tensors.push_back(tensor);
        sources.names.emplace_back(index.value(tensor).name);
        sources.scope = std::max(sources.scope, index.value(tensor).scope);
    }
    for (const ValueRef tensor : sources.tensors) requireSeenFrom(index, sources.scope, tensor);
    return sources;
}

Builder builderAfter(Draft& draft, const Sources& sources) {
    return {draft,
            afterDefinitions(draft.index(), sources.scope, sources.tensors),
            {.stem = sources.names[0], .nodePrefix = ""}};
}

void finish(Draft& draft, const Sources& sources, const StringList& results, std::string title) {
    draft.commit();
    draft.title = std::move(title);
    draft.report.notes.push_back(formatted("Added {}.", quoteSome(results)));
    if (sources.scope != kMainScope) return;
    for (const std::string& name : results) {
        const ValueRef result = draft.index().lookUp(kMainScope, name);
        const auto problem = draft.shapes().problems.find(draft.index().value(result).producer);
        if (problem != draft.shapes().problems.end()) fail("The tensors do not fit: {}", problem->second);
        const Type type = draft.shapes().type(result);
        if (type.isKnown()) draft.graph(kMainScope).outputs.push_back({name, type});
    }
}

// Nothing if the model does not fix it.
std::optional<int64_t> lengthOf(const Draft& draft, ValueRef tensor, int64_t axis) {
    const Fact& fact = draft.shapes().fact(tensor);
    if (!fact.dims) return std::nullopt;
    const auto position = normaliseAxis(axis, fact.dims->size());
    if (!position) fail("{} has no axis {}.", quote(draft.index().value(tensor).name), axis);
    return fact.isAssumed ? std::nullopt : (*fact.dims)[*position].number();
}

int64_t readCount(const Arguments& arguments, std::string_view key) {
    const int64_t count = arguments.integer(key, 2);
    if (count < 1 || count > kMostParts)
        fail("The number of {} must be from 1 to {}, not {}.", key, kMostParts, count);
    return count;
}

}  // namespace

// The first parts are one longer: 10 over 4 is 3, 3, 2, 2. Split's own rule would give 3, 3, 3, 1.
void splitEvenly(Draft& draft, const Arguments& arguments) {
    const Sources sources = findSources(draft.index(), {arguments.required("tensor")});
    const int64_t parts = readCount(arguments, "parts");
    const int64_t axis = arguments.integer("axis", 0);
    const std::optional<int64_t> length = lengthOf(draft, sources.tensors[0], axis);
    Builder builder = builderAfter(draft, sources);
    Builder constants(draft, startOf(sources.scope), {sources.names[0], "constant"});
    Node split{"Split", sources.names, {}, {intAttribute("axis", axis)}};
    if (!length && !builder.takesAsInput(split, "split"))
        fail("Below opset 13, only a dimension of fixed size can be split evenly.");

    // Part i has (length + parts - 1 - i) / parts elements.
    Integers sizes;
    for (int64_t i = 0; i < parts; ++i)
        sizes.push_back(length ? (*length + parts - 1 - i) / parts : parts - 1 - i);
    constants.setIntegers(split, "split", sizes);
    if (!length) {
        const std::string axes = constants.int64s({axis});
        const std::string divisor = constants.int64s({parts});
        const std::string shape = builder.op("Shape", sources.names, {}, builder.freshName("shape"));
        const std::string dim = builder.op("Gather", {shape, axes}, {}, builder.freshName("gather"));
        const std::string sums = builder.op("Add", {dim, split.inputs[1]}, {}, builder.freshName("add"));
        split.inputs[1] = builder.op("Div", {sums, divisor}, {}, builder.freshName("div"));
    }
    StringList results;
    for (int64_t i = 0; i < parts; ++i)
        results.push_back(builder.freshName(parts > 1 ? formatted("split_{}", i) : "split"));
    builder.opWithResults(split.op, split.inputs, split.attributes, results);
    finish(draft, sources, results, formatted("Split {} into {}", quote(sources.names[0]), parts));
}

void cloneTensor(Draft& draft, const Arguments& arguments) {
    const Sources sources = findSources(draft.index(), {arguments.required("tensor")});
    Builder builder = builderAfter(draft, sources);
    StringList copies;
    for (int64_t i = readCount(arguments, "copies"); i > 0; --i)
        copies.push_back(builder.op("Identity", sources.names, {}, builder.freshName("identity")));
    finish(draft, sources, copies, "Clone " + quote(sources.names[0]));
}

void concatenateTensors(Draft& draft, const Arguments& arguments) {
    const Sources sources = findSources(draft.index(), arguments.words("tensors"));
    Builder builder = builderAfter(draft, sources);
    const std::string whole = builder.freshName("concat");
    builder.op("Concat", sources.names, {intAttribute("axis", arguments.integer("axis", 0))}, whole);
    finish(draft, sources, {whole}, "Concatenate " + counted(sources.names.size(), "tensor"));
}

void sumTensors(Draft& draft, const Arguments& arguments) {
    const Sources sources = findSources(draft.index(), arguments.words("tensors"));
    if (sources.names.size() < 2) fail("A sum needs two tensors or more.");
    Builder builder = builderAfter(draft, sources);
    std::string sum = sources.names[0];
    // The operator Sum takes no integers.
    if (isInteger(draft.shapes().fact(sources.tensors[0]).element)) {
        for (const std::string& next : std::span(sources.names).subspan(1))
            sum = builder.op("Add", {sum, next}, {}, builder.freshName("add"));
    } else {
        sum = builder.op("Sum", sources.names, {}, builder.freshName("sum"));
    }
    finish(draft, sources, {sum}, "Sum " + counted(sources.names.size(), "tensor"));
}

}  // namespace scalpel
