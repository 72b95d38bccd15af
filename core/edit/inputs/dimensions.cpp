#include "core/edit/inputs/dimensions.h"

#include <algorithm>
#include <set>

#include "core/analysis/problems/problems.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr std::array kDeclarations = {&Graph::inputs, &Graph::outputs, &Graph::valueInfos};

}  // namespace

bool replaceSymbol(Draft& draft, std::string_view symbol, const Dim& replacement) {
    bool isFound = false;
    for (ScopeRef scope = 0; scope < std::ssize(draft.index().scopes()); ++scope) {
        for (const auto list : kDeclarations) {
            const std::vector<ValueInfo>& infos = draft.index().scope(scope).graph->*list;
            for (size_t i = 0; i < infos.size(); ++i) {
                const Shape shape = infos[i].type.shape.value_or(Shape());
                for (size_t axis = 0; axis < shape.size(); ++axis) {
                    if (shape[axis].symbol != symbol || shape[axis] == replacement) continue;
                    if (auto& changed = (draft.graph(scope).*list)[i].type.shape)
                        (*changed)[axis] = replacement;
                    isFound = true;
                }
            }
        }
    }
    return isFound;
}

void requireSymbol(const ModelIndex& index, std::string_view symbol) {
    std::set<std::string> symbols;
    for (const Scope& scope : index.scopes()) {
        for (const auto list : kDeclarations) {
            for (const ValueInfo& info : scope.graph->*list) {
                for (const Dim& dim : info.type.shape.value_or(Shape())) symbols.insert(dim.symbol);
            }
        }
    }
    symbols.erase("");
    if (symbols.contains(std::string(symbol))) return;
    const std::vector<std::string> names(symbols.begin(), symbols.end());
    fail("The model has no dimension named {}. {}", quote(symbol),
         names.empty() ? "None of its dimensions has a name." : "It has " + quoteSome(names, 8) + ".");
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
