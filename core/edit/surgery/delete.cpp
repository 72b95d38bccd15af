#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/node_address.h"
#include "core/model/reach.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

struct Deletion {
    std::vector<NodeRef> nodes;
    bool takesDownstream = false;
};

// When the model loses outputs, the tensors that the deleted nodes alone read take their place.
void replaceOutputs(Draft& draft, const std::vector<bool>& isDeleted) {
    const ModelIndex& index = draft.index();
    const auto isGone = [&](ValueRef value) {
        return index.value(value).producer != kNone && isDeleted[index.value(value).producer];
    };
    const Scope& main = index.scope(kMainScope);
    if (std::ranges::none_of(main.outputs, isGone)) return;
    std::vector<ValueInfo>& outputs = draft.graph(kMainScope).outputs;
    std::erase_if(outputs,
                  [&](const ValueInfo& output) { return isGone(index.lookUp(kMainScope, output.name)); });
    StringList added;
    for (const NodeRef node : main.nodes) {
        if (isDeleted[node] || index.node(node).node->is("Constant")) continue;
        for (const ValueRef tensor : index.node(node).outputs) {
            if (tensor == kNone) continue;
            const Value& value = index.value(tensor);
            const auto isDeletedUse = [&](const Use& use) {
                return isDeleted[readerInScope(index, tensor, use)];
            };
            const Type type = draft.shapes().type(tensor);
            if (value.isOutput || value.uses.empty() || !std::ranges::all_of(value.uses, isDeletedUse) ||
                !type.isKnown())
                continue;
            outputs.push_back({added.emplace_back(value.name), type});
        }
    }
    if (outputs.empty()) fail("That would leave the model without an output. Mark another tensor first.");
    if (!added.empty())
        draft.report.notes.back() +=
            formatted(" Marked {} in place of the outputs that went.", quoteSome(added));
}

void deleteNodes(Draft& draft, const Deletion& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const std::vector<NodeRef>& chosen = settings.nodes;
    const ScopeRef scope = index.node(chosen.front()).scope;
    std::vector<ValueRef> results;
    for (const NodeRef node : chosen) results.append_range(index.node(node).outputs);
    std::vector<bool> isDeleted =
        findDownstream(index, settings.takesDownstream ? results : std::vector<ValueRef>());
    for (const NodeRef node : chosen) isDeleted[node] = true;

    std::vector<NodeRef> deleted;
    std::set<std::string_view> gone;
    StringList dangling;
    for (const NodeRef node : index.scope(scope).nodes) {
        if (!isDeleted[node]) continue;
        draft.remove(deleted.emplace_back(node));
        for (const ValueRef output : index.node(node).outputs) {
            if (output == kNone) continue;
            const Value& value = index.value(output);
            const auto stays = [&](const Use& use) { return !isDeleted[readerInScope(index, output, use)]; };
            const bool isRead =
                std::ranges::any_of(value.uses, stays) || (value.isOutput && scope != kMainScope);
            if (isRead) dangling.emplace_back(value.name);
            gone.insert(value.name);
        }
    }
    std::erase_if(draft.graph(scope).valueInfos,
                  [&](const ValueInfo& info) { return gone.contains(info.name); });
    draft.title = "Delete " + describeNodes(index, deleted);
    draft.report.notes.push_back(formatted("Deleted {}.", describeNodes(index, deleted)));
    if (scope == kMainScope) replaceOutputs(draft, isDeleted);
    if (!dangling.empty()) {
        draft.report.warnings.push_back(formatted(
            "Nothing makes {} any more. Connect the readers to another tensor, or undo and bypass instead.",
            quoteSome(dangling)));
    }
    removeOrphanedConstants(draft, index);
}

}  // namespace

EditKind deleteEdit() {
    return Declaration<Deletion>({.id = "delete", .title = "Delete", .help = "Delete nodes"})
        .nodes(&Deletion::nodes,
               {.key = "nodes", .help = "The nodes, each by one of its results", .isRequired = true})
        .toggle(&Deletion::takesDownstream, {"downstream", "Delete all that depends on them too"})
        .menu({Section::Removals, "&Delete", Needs::Nodes, "nodes", "Del"})
        .menu({Section::Removals,
               "Delete with all do&wnstream",
               Needs::Nodes,
               "nodes",
               "Shift+Del",
               {{"downstream", {}}}})
        .appliedBy(deleteNodes);
}

}  // namespace scalpel
