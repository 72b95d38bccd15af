#include "core/edit/inputs/dimensions.h"

#include <algorithm>
#include <set>

#include "core/analysis/problems/problems.h"
#include "core/base/text.h"
#include "core/model/dimension_names.h"

namespace scalpel {
namespace {

constexpr std::array kDeclarations = {&Graph::inputs, &Graph::outputs, &Graph::valueInfos};

struct Place {
    ScopeRef scope;
    std::vector<ValueInfo> Graph::* list;
    size_t entry;
    size_t axis;
    std::string_view symbol;

    bool isModelInput() const { return scope == kMainScope && list == &Graph::inputs; }
};

// Those of the model's inputs come first.
std::vector<Place> placesOfSymbols(const ModelIndex& index) {
    std::vector<Place> places;
    for (ScopeRef scope = 0; scope < std::ssize(index.scopes()); ++scope) {
        for (const auto list : kDeclarations) {
            const std::vector<ValueInfo>& infos = index.scope(scope).graph->*list;
            for (size_t entry = 0; entry < infos.size(); ++entry) {
                const std::optional<Shape>& shape = infos[entry].type.shape;
                for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
                    const std::string& symbol = (*shape)[axis].symbol;
                    if (!symbol.empty()) places.push_back({scope, list, entry, axis, symbol});
                }
            }
        }
    }
    return places;
}

std::vector<Place> placesOf(const ModelIndex& index, std::string_view symbol) {
    std::vector<Place> places = placesOfSymbols(index);
    std::erase_if(places, [&](const Place& place) { return place.symbol != symbol; });
    return places;
}

[[noreturn]] void failForMissingSymbol(const ModelIndex& index, std::string_view symbol) {
    const StringList names(std::from_range, declaredSymbols(index));
    fail("The model has no dimension named {}. {}", quote(symbol),
         names.empty() ? "None of its dimensions has a name." : "It has " + quoteSome(names, 8) + ".");
}

}  // namespace

void replaceSymbol(Draft& draft, std::string_view symbol, const Dim& replacement) {
    if (replacement.symbol == symbol) return;
    for (const Place& place : placesOf(draft.index(), symbol)) {
        std::optional<Shape>& shape = (draft.graph(place.scope).*place.list)[place.entry].type.shape;
        if (shape) (*shape)[place.axis] = replacement;
        if (isPlaceholder(symbol)) return;
    }
}

std::set<std::string> declaredSymbols(const ModelIndex& index) {
    std::set<std::string> symbols;
    for (const Place& place : placesOfSymbols(index)) symbols.emplace(place.symbol);
    std::erase_if(symbols, isPlaceholder);
    return symbols;
}

bool hasSymbol(const ModelIndex& index, std::string_view symbol) {
    return !placesOf(index, symbol).empty();
}

void requireSymbol(const ModelIndex& index, std::string_view symbol) {
    const std::vector<Place> places = placesOf(index, symbol);
    if (places.empty()) failForMissingSymbol(index, symbol);
    const size_t inInputs = std::ranges::count_if(places, &Place::isModelInput);
    const size_t candidates = inInputs > 0 ? inInputs : places.size();
    if (!isPlaceholder(symbol) || candidates == 1) return;
    fail("{} is a placeholder for {} that need not be equal. Set the input shapes instead, like x:[n,3,h,w].",
         quote(symbol), counted(candidates, "dimension"));
}

void requireFittingShapes(Draft& draft, const Snapshot& before, std::string_view advice) {
    draft.commit();
    std::set<NodeId> known;
    for (const auto& [node, problem] : findMisfits(before.shapes(draft.progress())))
        known.insert(before.index().node(node).node->id);
    for (const auto& [ref, problem] : findMisfits(draft.shapes())) {
        const IndexedNode& entry = draft.index().node(ref);
        // A branch may well be the one that these shapes do not take.
        if (known.contains(entry.node->id) || draft.index().scope(entry.scope).owner != kNone) continue;
        fail("With these shapes, {} no longer fits its inputs: {}{}{}", describe(*entry.node), problem,
             problem.ends_with('.') ? "" : ".", advice);
    }
}

}  // namespace scalpel
