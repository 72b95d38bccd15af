#include "core/edit/compose/join.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/inputs/dimensions.h"
#include "core/model/address.h"
#include "core/model/dimension_names.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

struct Joining {
    StringList joins;
    bool keepsOutputs = false;
};

Type typeOfSource(const Draft& draft, ValueRef source) {
    const Value& value = draft.index().value(source);
    return value.input ? value.input->type : draft.shapes().type(source);
}

void requireFit(Draft& draft, const Type& source, const Type& input, const Join& shown) {
    if (!mayFeed(source, input))
        fail("{} cannot feed {}: it is {}, and that input is {}.", quote(shown.source), quote(shown.input),
             toString(source), toString(input));
    const auto staysOpen = [](const auto& dims) {
        return !std::get<0>(dims).value && std::get<1>(dims).value;
    };
    const bool isInDoubt =
        !source.isKnown() ||
        (input.shape &&
         (!source.shape || std::ranges::any_of(std::views::zip(*source.shape, *input.shape), staysOpen)));
    if (!isInDoubt) return;
    draft.report.warnings.push_back(
        formatted("The model runs only if {}, which is {}, turns out to be {}, as {} was.",
                  quote(shown.source), toString(source), toString(input), quote(shown.input)));
}

void dropOutput(Draft& draft, ValueRef output) {
    const Value& value = draft.index().value(output);
    Graph& graph = draft.graph(kMainScope);
    const auto isIt = [&](const ValueInfo& info) { return info.name == value.name; };
    // After a custom operator, nothing else tells its type.
    if (value.stored && draft.shapes().fact(output).isAssumed && std::ranges::none_of(graph.valueInfos, isIt))
        graph.valueInfos.push_back(*value.stored);
    std::erase_if(graph.outputs, isIt);
}

void joinNamed(Draft& draft, const Joining& settings) {
    const ModelIndex& index = draft.index();
    const auto exist = [&](const std::string& source, const std::string& input) {
        return index.lookUp(kMainScope, source) != kNone && index.lookUp(kMainScope, input) != kNone;
    };
    std::vector<Join> joins;
    for (const std::string& word : settings.joins) {
        const std::optional<Join> join = splitJoin(word, exist);
        if (!join) {
            for (const std::string& name : split(word, '=')) requireValue(index, name);
            fail("{} is not like TENSOR=INPUT, with two tensors of the main graph.", quote(word));
        }
        joins.push_back(*join);
    }
    joinInputs(draft, joins, joins, settings.keepsOutputs);
    if (joins.size() == 1)
        draft.title = formatted("Join {} to {}", quote(joins[0].source), quote(joins[0].input));
}

Arguments suggestJoin(const Snapshot& snapshot, std::span<const ValueRef> selected) {
    const ModelIndex& index = snapshot.index();
    const Value& input = index.value(selected.front());
    const std::vector<ValueRef>& outputs = index.scope(kMainScope).outputs;
    const auto fitting = std::ranges::find_if(
        outputs, [&](ValueRef output) { return mayFeed(snapshot.shapes().type(output), input.input->type); });
    return {{"joins",
             {formatted("{}={}", fitting == outputs.end() ? "" : index.value(*fitting).name, input.name)}}};
}

}  // namespace

std::optional<Join> splitJoin(const std::string& word, const IsKnown& isKnown) {
    for (size_t at = word.find('='); at != std::string::npos; at = word.find('=', at + 1)) {
        Join join{word.substr(0, at), word.substr(at + 1)};
        if (isKnown(join.source, join.input)) return join;
    }
    return std::nullopt;
}

bool mayFeed(const Type& source, const Type& input) {
    if (!source.isKnown() || !input.isKnown()) return true;
    const auto mayBeEqual = [](const Dim& a, const Dim& b) {
        return !a.value || !b.value || a.value == b.value || a.value < 0 || b.value < 0;
    };
    return source.element == input.element && source.wrappers == input.wrappers &&
           (!source.shape || !input.shape || std::ranges::equal(*source.shape, *input.shape, mayBeEqual));
}

void absorb(Draft& draft, ValueRef absorbed, ValueRef source) {
    const ModelIndex& index = draft.index();
    const Value& value = index.value(absorbed);
    const std::string sourceName(index.value(source).name);
    for (const Use& use : value.uses) requireSeenFrom(index, index.node(use.reader).scope, source);
    rewire(draft, value.uses, sourceName);
    if (value.isOutput)
        Builder(draft, afterDefinition(index, source))
            .op("Identity", {sourceName}, {}, std::string(value.name));
    Graph& graph = draft.graph(kMainScope);
    const auto isIt = [&](const ValueInfo& info) { return info.name == value.name; };
    std::erase_if(graph.inputs, isIt);
    std::erase_if(graph.valueInfos, isIt);
    std::erase_if(graph.initializers, [&](const TensorPtr& tensor) { return tensor->name == value.name; });
}

void joinInputs(Draft& draft, std::span<const Join> joins, std::span<const Join> shown, bool keepsOutputs) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    std::map<std::string, Dim> symbols;
    for (const auto [join, known] : std::views::zip(joins, shown)) {
        const ValueRef source = index.lookUp(kMainScope, join.source);
        const ValueRef input = index.lookUp(kMainScope, join.input);
        const ValueInfo* declared = index.value(input).input;
        if (!declared) fail("{} is not an input of the model.", quote(known.input));
        if (std::ranges::count(joins, join.input, &Join::input) > 1)
            fail("The input {} is joined twice.", quote(known.input));
        if (std::ranges::contains(joins, join.source, &Join::input))
            fail("{} is itself joined, so it cannot feed {}.", quote(known.source), quote(known.input));
        const Type type = typeOfSource(draft, source);
        requireFit(draft, type, declared->type, known);
        absorb(draft, input, source);
        if (!keepsOutputs && index.value(source).isOutput && !index.value(source).input)
            dropOutput(draft, source);
        for (size_t axis = 0; type.shape && declared->type.shape && axis < type.shape->size(); ++axis) {
            const Dim& given = (*type.shape)[axis];
            const Dim& taken = (*declared->type.shape)[axis];
            if (isNamed(given) && isNamed(taken) && hasSymbol(index, given.symbol))
                symbols.emplace(taken.symbol, given);
        }
        if (known.source != known.input || !index.value(source).input)
            draft.report.notes.push_back(formatted("{} feeds {}.", quote(known.source), quote(known.input)));
    }
    restoreOrder(draft, index);
    // The other inputs that had a joined dimension must go on having it.
    for (const auto& [symbol, dim] : symbols) replaceSymbol(draft, symbol, dim);
    requireFittingShapes(draft, *before, "");
    if (draft.index().scope(kMainScope).outputs.empty()) fail("The model would have no output left.");
}

EditKind joinEdit() {
    return Declaration<Joining>({.id = "join",
                                 .title = "Join",
                                 .help = "Feed inputs from tensors of the model",
                                 .changesTypes = true})
        .list(&Joining::joins, {.key = "joins",
                                .help = "A tensor, and the input that it takes the place of",
                                .placeholder = "TENSOR=INPUT",
                                .flag = "--feed",
                                .isRequired = true})
        .toggle(&Joining::keepsOutputs,
                {"keep_outputs", "An output that feeds an input stays an output", "", "--feed-keep-outputs"})
        .menu({.section = Section::Merging,
               .text = "&Feed this input from a tensor…",
               .needs = Needs::Input,
               .suggest = suggestJoin})
        .appliedBy(joinNamed);
}

}  // namespace scalpel
