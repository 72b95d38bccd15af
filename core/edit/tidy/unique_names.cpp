
#include "core/base/text.h"
#include "core/edit/declaration.h"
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
    std::vector<Use> later(std::from_range, index.value(first).uses);
    std::erase_if(later, [&](const Use& use) { return readerInScope(index, first, use) <= second.producer; });
    rewire(draft, later, name);
}

void makeNamesUnique(Draft& draft) {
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

}  // namespace

EditKind uniqueNamesEdit() {
    return Declaration<>({.id = "unique_names",
                          .title = "Make names unique",
                          .help = "Rename the nodes and tensors whose name another has",
                          .reach = Reach::Pass})
        .appliedBy(makeNamesUnique);
}

}  // namespace scalpel
