#include <algorithm>

#include "core/base/text.h"
#include "core/edit/compose/steps.h"
#include "core/edit/declaration.h"
#include "core/model/address.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/splice.h"

namespace scalpel {
namespace {

struct EndLayouts {
    StringList layouts;
};

struct LayoutChange {
    std::string name;
    std::string from;
    std::string to;
};

LayoutChange parseLayoutChange(const std::string& word) {
    const StringList parts = split(word, ':');
    if (parts.size() < 3) fail("{} is not like NAME:NCHW:NHWC.", quote(word));
    LayoutChange change{join(std::span(parts).first(parts.size() - 2), ":"),
                        lowercase(parts[parts.size() - 2]), lowercase(parts.back())};
    if (!std::ranges::is_permutation(change.from, change.to) ||
        std::set(std::from_range, change.from).size() != change.from.size())
        fail("The layouts in {} must have the same letters, each once.", quote(word));
    return change;
}

// For a Transpose that leads from one layout to the other.
Integers orderBetween(const std::string& from, const std::string& to) {
    Integers order;
    for (const char axis : to) order.push_back(static_cast<int64_t>(from.find(axis)));
    return order;
}

Type inNewLayout(const Type& type, const LayoutChange& change) {
    if (!type.shape || type.shape->size() != change.from.size())
        fail("{} is {}, and the layouts have {}.", quote(change.name), toString(type),
             counted(change.from.size(), "dimension"));
    Shape shape;
    for (const int64_t axis : orderBetween(change.from, change.to)) shape.push_back((*type.shape)[axis]);
    return {type.element, shape};
}

// A Transpose of the model's own that the change undoes gives way, as those of a converted TensorFlow model
// do.
void changeInput(Draft& draft, const LayoutChange& change) {
    const ModelIndex& index = draft.index();
    const Value& input = index.value(requireFedInput(index, change.name));
    const Type type = inNewLayout(input.input->type, change);
    std::vector<Use> readers;
    for (const Use& use : input.uses) {
        const IndexedNode& entry = index.node(use.reader);
        const bool isUndone =
            entry.node->is("Transpose") && entry.output(0) != kNone &&
            !index.value(entry.output(0)).isOutput &&
            std::ranges::equal(entry.node->integers("perm"), orderBetween(change.from, change.to));
        if (!isUndone) {
            readers.push_back(use);
            continue;
        }
        rewire(draft, index.value(entry.output(0)).uses, change.name);
        forgetResultTypes(draft, use.reader);
        draft.remove(use.reader);
    }
    if (!readers.empty())
        rewire(draft, readers,
               StepBuilder(draft, startOf(kMainScope), change.name, "convert")
                   .transpose(change.name, orderBetween(change.to, change.from)));
    std::ranges::find(draft.graph(kMainScope).inputs, change.name, &ValueInfo::name)->type = type;
    draft.report.notes.push_back(formatted("The input {} is now {}.", quote(change.name), toString(type)));
}

void changeOutput(Draft& draft, const LayoutChange& change) {
    const ModelOutput output = requireOutput(draft, change.name);
    const Type type = inNewLayout(output.type, change);
    StepBuilder at(draft, afterDefinition(draft.index(), output.value), change.name, "convert");
    at.op("Transpose", {releaseName(draft, output)},
          {intsAttribute("perm", orderBetween(change.from, change.to))}, change.name);
    replaceOutput(draft, change.name, {{change.name, type}});
}

void changeEndLayouts(Draft& draft, const EndLayouts& settings) {
    for (const std::string& word : settings.layouts) {
        const LayoutChange change = parseLayoutChange(word);
        const bool isInput = draft.index().value(requireValue(draft.index(), change.name)).input != nullptr;
        if (change.from != change.to) (isInput ? changeInput : changeOutput)(draft, change);
        draft.commit();
    }
}

Arguments suggestChannelsLast(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    const ModelIndex& index = snapshot.index();
    StringList layouts;
    for (const ValueRef end :
         selected.empty() ? index.requiredInputs() : std::vector(std::from_range, selected)) {
        if (snapshot.shapes().fact(end).dims.value_or(Exprs()).size() == 4)
            layouts.push_back(formatted("{}:NCHW:NHWC", index.value(end).name));
    }
    return {{"layouts", layouts}};
}

}  // namespace

EditKind endLayoutsEdit() {
    return Declaration<EndLayouts>({.id = "io_layout",
                                    .title = "Change the layout of inputs or outputs",
                                    .help = "Have inputs or outputs with their axes in another order",
                                    .changesTypes = true})
        .list(&EndLayouts::layouts,
              {.key = "layouts",
               .help = "An input or output, its layout now and the new one, such as image:NCHW:NHWC",
               .placeholder = "NAME:FROM:TO",
               .isRequired = true})
        .menu({.section = Section::Before,
               .text = "Change the &layout of inputs or outputs…",
               .suggest = suggestChannelsLast})
        .appliedBy(changeEndLayouts);
}

}  // namespace scalpel
