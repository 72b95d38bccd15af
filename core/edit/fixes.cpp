#include "core/edit/fixes.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/edit/words.h"
#include "core/model/address.h"
#include "core/model/reach.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

// The nodes that are stored after a second definition are taken to mean that one.
void renameSecondDefinition(Draft& draft, ValueRef ref) {
    const ModelIndex& index = draft.index();
    const Value& second = index.value(ref);
    const ValueRef first = index.lookUp(second.scope, second.name);
    const std::string name = draft.freshName(std::string(second.name));
    renameResult(draft, ref, name);
    std::vector<Use> later = index.value(first).uses;
    std::erase_if(later, [&](const Use& use) { return readerInScope(index, first, use) <= second.producer; });
    rewire(draft, later, name);
}

}  // namespace

void makeNamesUnique(Draft& draft, const Arguments& /*arguments*/) {
    const ModelIndex& index = draft.index();
    size_t renamed = 0;
    for (const Scope& scope : index.scopes()) {
        std::unordered_set<std::string_view> names;
        for (const NodeRef ref : scope.nodes) {
            const std::string& name = index.node(ref).node->name;
            if (name.empty() || names.insert(name).second) continue;
            draft.node(ref).name = draft.freshName(name);
            ++renamed;
        }
    }
    for (ValueRef ref = 0; ref < std::ssize(index.values()); ++ref) {
        const Value& value = index.value(ref);
        const bool isSecond = index.lookUp(value.scope, value.name) != ref;
        if (value.producer == kNone || (!isSecond && !hidesOuterValue(index, ref))) continue;
        if (isSecond) {
            renameSecondDefinition(draft, ref);
        } else {
            renameValue(draft, ref, draft.freshName(std::string(value.name)));
        }
        ++renamed;
    }
    draft.report.notes.push_back(formatted("Changed {}.", counted(renamed, "name")));
}

void dropStaleTypes(Draft& draft, const Arguments& /*arguments*/) {
    const ModelIndex& index = draft.index();
    size_t changed = 0;
    for (ScopeRef scope = 0; scope < std::ssize(index.scopes()); ++scope) {
        const Graph& graph = *index.scope(scope).graph;
        const auto isWrong = [&](const ValueInfo& info) {
            const ValueRef value = index.lookUp(scope, info.name);
            return value != kNone && isStale(draft.shapes(), value, info.type);
        };
        if (std::ranges::any_of(graph.valueInfos, isWrong))
            changed += std::erase_if(draft.graph(scope).valueInfos, isWrong);
        for (const auto list : {&Graph::inputs, &Graph::outputs}) {
            for (size_t i = 0; i < (graph.*list).size(); ++i) {
                const ValueInfo& info = (graph.*list)[i];
                const Type real = draft.shapes().type(index.lookUp(scope, info.name));
                const bool isIncomplete = scope == kMainScope && (!info.type.isKnown() || !info.type.shape) &&
                                          real.isKnown() && real != info.type;
                if (!isWrong(info) && !isIncomplete) continue;
                (draft.graph(scope).*list)[i].type = real;
                ++changed;
            }
        }
    }
    draft.report.notes.push_back(formatted("Dropped or corrected {}.", counted(changed, "declaration")));
}

void declareInput(Draft& draft, const Arguments& arguments) {
    const TypedName given = parseTypedName(draft.index(), arguments.required("input"));
    const Value& value = draft.index().value(given.tensor);
    if (value.isDefined())
        fail("{} is defined already. Cut before it to make it an input.", quote(value.name));
    if (!given.element || !given.shape)
        fail("An input needs a type and a shape, as in {}:float32:[batch,10].", printable(value.name));
    draft.graph(kMainScope).inputs.push_back({std::string(value.name), {*given.element, given.shape}});
    draft.report.notes.push_back(formatted("{} is now an input.", quote(value.name)));
}

std::optional<Edit> fixFor(const ModelIndex& index, const Problem& problem) {
    switch (problem.fix) {
        case Problem::Fix::Sort: return Edit{"toposort"};
        case Problem::Fix::RemoveUnused: return Edit{"cleanup"};
        case Problem::Fix::UniqueNames: return Edit{"unique_names"};
        case Problem::Fix::DropStaleTypes: return Edit{"drop_stale_types"};
        case Problem::Fix::ImportDomain:
            return Edit{"opset", {{"opsets", {index.node(problem.node).node->domain + ":1"}}}};
        case Problem::Fix::DeclareInput:
            return Edit{"declare_input", {{"input", {addressOf(index, problem.value) + ":float32:[?]"}}}};
        default: return std::nullopt;
    }
}

}  // namespace scalpel
