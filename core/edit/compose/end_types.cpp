#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/analysis/validity.h"
#include "core/base/text.h"
#include "core/edit/compose/steps.h"
#include "core/edit/declaration.h"
#include "core/edit/typed_name.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/stored_types.h"

namespace scalpel {
namespace {

constexpr int kLongestWay = 16;

struct EndTypes {
    StringList types;
};

bool areOfOneKind(ElementType a, ElementType b) {
    return (isFloat(a) && isFloat(b)) || (isInteger(a) && isInteger(b));
}

// Whether the model gives the same results if this reader gets the new type, with no Cast before it.
bool takesAsItIs(const ModelIndex& index, const Use& use, ElementType from, ElementType to, int depth = 0) {
    const IndexedNode& entry = index.node(use.reader);
    const Node& node = *entry.node;
    const auto schema = lookUpOperator(node, index.opsets(entry.scope));
    const OperandInfo* formal = schema->input(use.slot);
    if (!formal || !formal->takes({to})) return false;
    if (node.isOneOf({"Shape", "Size"})) return true;
    if (!areOfOneKind(from, to)) return false;
    if (node.is("Cast")) return node.integer("to", 0) != static_cast<int64_t>(ElementType::String);
    if (use.slot == 1) return node.isOneOf({"Gather", "GatherElements", "ScatterElements"});
    // Runtimes move the narrower types with only some of these.
    const bool onlyMoves =
        use.slot == 0 && (to == ElementType::Int32 || to == ElementType::Int64 || to == ElementType::Float) &&
        node.isOneOf({"Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Transpose",
                      "Unsqueeze"});
    if (!onlyMoves || entry.output(0) == kNone || depth == kLongestWay) return false;
    const Value& moved = index.value(entry.output(0));
    return !moved.isOutput && std::ranges::all_of(moved.uses, [&](const Use& next) {
        return takesAsItIs(index, next, from, to, depth + 1);
    });
}

void retypeInput(Draft& draft, const std::string& name, ElementType to) {
    const ModelIndex& index = draft.index();
    const Value& input = index.value(requireFedInput(index, name));
    const ElementType from = input.input->type.element;
    std::vector<Use> readers(std::from_range, input.uses);
    std::erase_if(readers, [&](const Use& use) { return takesAsItIs(index, use, from, to); });
    if (!readers.empty())
        rewire(draft, readers, StepBuilder(draft, startOf(kMainScope), name, "convert").cast(name, from));
    std::ranges::find(draft.graph(kMainScope).inputs, name, &ValueInfo::name)->type.element = to;
    draft.report.notes.push_back(
        formatted("The input {} is now {}, with {}.", quote(name), toString(to),
                  readers.empty() ? "no Cast" : "a Cast for " + counted(readers.size(), "reader")));
}

void retypeOutput(Draft& draft, const std::string& name, ElementType to) {
    const ModelIndex& index = draft.index();
    const ModelOutput output = requireOutput(draft, name);
    const Value& value = index.value(output.value);
    const IndexedNode& maker = index.node(value.producer);
    const ElementType from = output.type.element;
    const ElementType earlier = maker.node->is("Cast") && maker.input(0) != kNone
                                    ? draft.shapes().fact(maker.input(0)).element
                                    : ElementType::Undefined;
    // A last Cast that loses nothing can as well lead to the new type.
    if (value.uses.empty() && areOfOneKind(from, to) && areOfOneKind(from, earlier) &&
        holdsAll(from, earlier)) {
        Node& last = draft.node(value.producer);
        last.attributes = earlier == to ? std::vector<Attribute>() : std::vector{castTo(to)};
        if (earlier == to) last.op = "Identity";
    } else {
        StepBuilder(draft, afterDefinition(index, output.value), name, "convert")
            .cast(releaseName(draft, output), to, name);
        if (!areOfOneKind(from, to) || !holdsAll(to, from))
            draft.report.warnings.push_back(formatted("Not every {} fits {}, so {} may now lose something.",
                                                      toString(from), toString(to), quote(name)));
    }
    for (ValueInfo& info : draft.graph(kMainScope).outputs) {
        if (info.name == name) info.type.element = to;
    }
    draft.report.notes.push_back(formatted("The output {} is now {}.", quote(name), toString(to)));
}

void changeEndTypes(Draft& draft, const EndTypes& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const auto isEnd = [&](ValueRef ref) {
        const Value& value = index.value(ref);
        return value.scope == kMainScope && (value.isOutput || (value.input && !value.initializer));
    };
    std::map<ValueRef, ElementType> wanted;
    for (const std::string& word : settings.types) {
        for (const TypedName& end : selectTypedNames(index, word, isEnd, "input or output")) {
            if (!end.element || end.shape) fail("{} is not like NAME:int32.", quote(word));
            if (!isEnd(end.tensor))
                fail("{} is neither an input nor an output of the model.",
                     quote(index.value(end.tensor).name));
            wanted[end.tensor] = *end.element;
        }
    }
    for (const auto& [end, element] : wanted) {
        const std::string name(index.value(end).name);
        if (before->shapes(draft.progress()).fact(end).element == element) {
            draft.report.notes.push_back(formatted("{} is {} already.", quote(name), toString(element)));
            continue;
        }
        (index.value(end).input ? retypeInput : retypeOutput)(draft, name, element);
        draft.commit();
    }
    refreshStoredTypes(draft, *before);
    if (const auto complaint =
            findNewInvalidity(*draft.index().model(), *before->model(), before->workers(), draft.progress()))
        fail("The model would not be valid with that type: {}", *complaint);
}

Arguments suggestNarrowIntegers(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    const ModelIndex& index = snapshot.index();
    StringList types;
    for (const ValueRef end :
         selected.empty() ? index.requiredInputs() : std::vector(std::from_range, selected)) {
        const ElementType element = snapshot.shapes().fact(end).element;
        if (element == ElementType::Int64 || !selected.empty())
            types.push_back(
                formatted("{}:{}", index.value(end).name,
                          toString(element == ElementType::Int64 ? ElementType::Int32 : element)));
    }
    return {{"types", types}};
}

}  // namespace

EditKind endTypesEdit() {
    return Declaration<EndTypes>(
               {.id = "io_type",
                .title = "Change the type of inputs or outputs",
                .help =
                    "Have inputs or outputs in another element type, with a Cast only where one is needed"})
        .list(&EndTypes::types, {.key = "types",
                                 .help = "An input or output and its new type, such as input_ids:int32",
                                 .placeholder = "NAME:DTYPE",
                                 .isRequired = true})
        .menu({.section = Section::Before,
               .text = "Change the &type of inputs or outputs…",
               .suggest = suggestNarrowIntegers})
        .appliedBy(changeEndTypes);
}

}  // namespace scalpel
