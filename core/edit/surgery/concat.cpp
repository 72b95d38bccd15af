
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/appending.h"

namespace scalpel {
namespace {

struct Concatenation {
    std::vector<ValueRef> tensors;
    int64_t axis = 0;
};

// Those along which the tensors may fit together, as far as their shapes are known.
Integers findFittingAxes(const Shapes& shapes, std::span<const ValueRef> tensors) {
    const std::optional<Exprs>& first = shapes.fact(tensors.front()).dims;
    Integers axes;
    for (int64_t axis = 0; first && axis < std::ssize(*first); ++axis) {
        const auto fits = [&](ValueRef tensor) {
            const std::optional<Exprs>& dims = shapes.fact(tensor).dims;
            for (int64_t i = 0; dims && i < std::ssize(*dims); ++i) {
                if (dims->size() != first->size()) return false;
                if (i != axis && (*dims)[i].number() && (*first)[i].number() && (*dims)[i] != (*first)[i])
                    return false;
            }
            return true;
        };
        if (std::ranges::all_of(tensors, fits)) axes.push_back(axis);
    }
    return axes;
}

Arguments suggestAxis(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    const Integers axes = selected.empty() ? Integers() : findFittingAxes(snapshot.shapes(), selected);
    return {{"axis", {std::to_string(axes.empty() ? 0 : axes.front())}}};
}

void requireFittingAxis(const Shapes& shapes, const Concatenation& settings) {
    const std::optional<Exprs>& first = shapes.fact(settings.tensors.front()).dims;
    if (!first) return;
    const Integers axes = findFittingAxes(shapes, settings.tensors);
    const std::optional<size_t> axis = normaliseAxis(settings.axis, first->size());
    if (axis && std::ranges::contains(axes, static_cast<int64_t>(*axis))) return;
    StringList types;
    for (const ValueRef tensor : settings.tensors) types.push_back(toString(shapes.type(tensor)));
    fail("The tensors do not fit along axis {}: they are {}. {}", settings.axis,
         elide(join(types, ", "), 200),
         axes.empty() ? "All their other dimensions must be equal."
                      : formatted("They fit along axis {}.", axes.front()));
}

void concatenateTensors(Draft& draft, const Concatenation& settings) {
    const Sources sources = sourcesOf(draft.index(), settings.tensors);
    requireFittingAxis(draft.shapes(), settings);
    Builder builder = builderAfter(draft, sources);
    const std::string whole = builder.freshName("concat");
    builder.op("Concat", sources.names, {intAttribute("axis", settings.axis)}, whole);
    finishAppending(draft, sources, {whole}, "Concatenate " + counted(sources.names.size(), "tensor"));
}

}  // namespace

EditKind concatEdit() {
    return Declaration<Concatenation>(
               {.id = "concat", .title = "Concatenate", .help = "Join tensors along an axis"})
        .tensors(&Concatenation::tensors,
                 {.key = "tensors", .help = "The tensors to join, in order", .isRequired = true})
        .integer(&Concatenation::axis, {"axis", "Along which axis"})
        .menu({Section::Presets, "", Needs::Several, "tensors", "", {}, suggestAxis})
        .appliedBy(concatenateTensors);
}

}  // namespace scalpel
