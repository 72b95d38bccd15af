#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/inputs/dimensions.h"
#include "core/edit/typed_name.h"
#include "core/model/address.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

struct InputTypes {
    StringList inputs;
};

Arguments suggestSelectedInputs(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    StringList types;
    for (const ValueRef input : selected) {
        const ValueInfo& info = *snapshot.index().value(input).input;
        if (info.type.isTensor()) types.push_back(typedName(info.name, info.type));
    }
    return {{"inputs", types}};
}

Arguments suggestAllInputs(const Snapshot& snapshot, std::span<const ValueRef> /*selected*/) {
    return suggestSelectedInputs(snapshot, snapshot.index().requiredInputs());
}

constexpr std::string_view kBatchAdvice =
    " If only the batch differs, set the batch instead, which repairs Reshapes.";

// The nodes that read an input go on getting the type that they were made for.
void castForReaders(Draft& draft, ValueRef ref) {
    const Value& input = draft.index().value(ref);
    const Type& old = input.input->type;
    if (!old.isKnown() || !old.isTensor()) return;
    std::vector<Use> readers(std::from_range, input.uses);
    std::erase_if(readers, [&](const Use& use) {
        return draft.index().node(use.reader).node->isOneOf({"Cast", "Shape", "Size"});
    });
    if (readers.empty()) return;
    const Gap gap = openGapBefore(draft, ref, readers, formatted("{}_{}", input.name, toString(old.element)));
    Builder(draft, startOf(kMainScope)).cast(gap.source, old.element, gap.result);
}

// Where a dimension becomes dynamic, inference cannot see that a Reshape still insists on the old size.
void warnOfFixedReshapes(Draft& draft, const Snapshot& before) {
    const Shapes& old = before.shapes(draft.progress());
    const Shapes& shapes = draft.shapes();
    const std::vector<ValueRef> earlier = matchValues(draft.index(), before.index());
    for (const IndexedNode& entry : draft.index().nodes()) {
        if (!entry.node->is("Reshape") || entry.input(0) == kNone || entry.output(0) == kNone) continue;
        if (earlier[entry.input(0)] != kNone && old.fact(earlier[entry.input(0)]).staticDims() &&
            !shapes.fact(entry.input(0)).staticDims() && shapes.fact(entry.output(0)).staticDims()) {
            return draft.skip(
                formatted("{} has the old size built in, so the model runs only at that size.{}",
                          describe(*entry.node), kBatchAdvice));
        }
    }
}

void overrideInput(Draft& draft, const TypedName& given, const std::string& word) {
    const ModelIndex& index = draft.index();
    const Scope& main = index.scope(kMainScope);
    const Value& value = index.value(given.tensor);
    const auto position = std::ranges::find(main.inputs, given.tensor);
    if (position == main.inputs.end()) {
        StringList names;
        for (const ValueRef input : index.requiredInputs()) names.emplace_back(index.value(input).name);
        fail("{} is not an input of the model. Its inputs are {}.", quote(value.name), quoteSome(names, 8));
    }
    if (!given.shape && !given.element)
        fail("{} gives no shape. Write it like {}:[1,3,h,w].", quote(word), printable(value.name));
    Type type = value.input->type;
    type.element = given.element.value_or(type.element);
    if (given.shape) type.shape = given.shape;
    if (type == value.input->type) return;
    const auto fits = [](const Dim& dim, int64_t size) { return dim.value.value_or(size) == size; };
    if (value.initializer &&
        (type.element != (*value.initializer)->element ||
         (type.shape && !std::ranges::equal(*type.shape, (*value.initializer)->dims, fits))))
        fail("The default value of {} is {}, which does not fit.", quote(value.name),
             toString((*value.initializer)->type()));
    draft.graph(kMainScope).inputs[position - main.inputs.begin()].type = type;
    if (type.element != value.input->type.element) castForReaders(draft, given.tensor);
    draft.report.notes.push_back(formatted("The input {} is now {}.", quote(value.name), toString(type)));
}

void overrideInputs(Draft& draft, const InputTypes& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const auto isInput = [&](ValueRef value) {
        return std::ranges::contains(index.scope(kMainScope).inputs, value);
    };
    for (const std::string& word : settings.inputs) {
        for (const TypedName& given : selectTypedNames(index, word, isInput, "input"))
            overrideInput(draft, given, word);
    }
    requireFittingShapes(draft, *before, kBatchAdvice);
    warnOfFixedReshapes(draft, *before);
}

}  // namespace

EditKind inputsEdit() {
    return Declaration<InputTypes>({.id = "inputs",
                                    .title = "Set input shapes",
                                    .help = "Give inputs another shape or element type",
                                    .reach = Reach::Pass,
                                    .changesTypes = true})
        .list(&InputTypes::inputs, {.key = "inputs",
                                    .help = "The new shapes, such as image:[1,3,h,w]",
                                    .placeholder = "NAME:[DIMS]",
                                    .flag = "--override-input-shapes",
                                    .alias = "--override-inputs"})
        .menu({.suggest = suggestAllInputs})
        .menu({.section = Section::Weights,
               .text = "Change the input's &type and shape…",
               .needs = Needs::Input,
               .suggest = suggestSelectedInputs})
        .appliedBy(overrideInputs);
}

}  // namespace scalpel
