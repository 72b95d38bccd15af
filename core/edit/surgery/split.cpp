
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/appending.h"

namespace scalpel {
namespace {

struct Splitting {
    ValueRef tensor = kNone;
    int64_t parts = 2;
    int64_t axis = 0;
};

// Nothing if the model does not fix it.
std::optional<int64_t> lengthOf(const Draft& draft, ValueRef tensor, int64_t axis) {
    const Fact& fact = draft.shapes().fact(tensor);
    if (!fact.dims) return std::nullopt;
    const auto position = normaliseAxis(axis, fact.dims->size());
    if (!position) fail("{} has no axis {}.", quote(draft.index().value(tensor).name), axis);
    return fact.isAssumed ? std::nullopt : (*fact.dims)[*position].number();
}

// The first parts are one longer: 10 over 4 is 3, 3, 2, 2. Split's own rule would give 3, 3, 3, 1.
void splitEvenly(Draft& draft, const Splitting& settings) {
    const Sources sources = sourcesOf(draft.index(), {settings.tensor});
    const int64_t parts = settings.parts;
    requireFewResults(parts, "parts");
    const int64_t axis = settings.axis;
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
    finishAppending(draft, sources, results, formatted("Split {} into {}", quote(sources.names[0]), parts));
}

}  // namespace

EditKind splitEdit() {
    return Declaration<Splitting>({.id = "split",
                                   .title = "Split evenly",
                                   .help = "Split a tensor into balanced parts: 10 over 4 is 3, 3, 2, 2"})
        .tensor(&Splitting::tensor, {.key = "tensor", .help = "The tensor to split", .isRequired = true})
        .integer(&Splitting::parts, {"parts", "How many parts"})
        .integer(&Splitting::axis, {"axis", "Along which axis"})
        .menu({Section::Presets, "", Needs::OneTensor, "tensor", "", {{"parts", {"2"}}, {"axis", {"0"}}}})
        .appliedBy(splitEvenly);
}

}  // namespace scalpel
