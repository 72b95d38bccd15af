#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/node_address.h"
#include "core/edit/surgery/literals.h"
#include "core/model/address.h"
#include "core/model/reach.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

void refuseCycle(const ModelIndex& index, NodeRef reader, ValueRef tensor) {
    const Value& value = index.value(tensor);
    const NodeRef holder = readerInScope(index, tensor, {reader});
    if (!findUpstream(index, value.scope, {tensor})[holder]) return;
    fail("{} cannot read {}: that tensor is computed from the result of {}, so it would make a cycle.",
         describe(*index.node(reader).node), quote(value.name),
         holder == reader ? "this very node" : describe(*index.node(holder).node));
}

}  // namespace

void connectInput(Draft& draft, const Arguments& arguments) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const NodeRef ref = requireNode(index, arguments.required("node"));
    const IndexedNode& entry = index.node(ref);
    const auto info = lookUpOperator(*entry.node, index.opsets(entry.scope));
    const int64_t slot = arguments.integer("input", 0);
    const int64_t count =
        std::max(std::ssize(entry.inputs) + (info->since == 0 || info->input(entry.inputs.size()) ? 1 : 0),
                 std::ssize(info->inputs));
    if (slot < 0 || slot >= count) fail("{} has no input {}.", describe(*entry.node), slot);

    const std::string word = arguments.word("tensor");
    if (!word.empty() && !isLiteral(index, word))
        refuseCycle(index, ref, requireVisible(index, entry.scope, word));
    const std::string name = word.empty() ? "" : resolveOperand(draft, ref, *entry.node, slot, word);
    StringList inputs = entry.node->inputs;
    inputs.resize(std::max<size_t>(inputs.size(), slot + 1));
    inputs[slot] = name;
    while (name.empty() && !inputs.empty() && inputs.back().empty()) inputs.pop_back();
    if (inputs == entry.node->inputs) return;
    draft.node(ref).inputs = inputs;
    const std::string place = formatted("{} of {}", info->inputName(slot), describe(*entry.node));
    draft.title = name.empty() ? "Disconnect " + place : formatted("Connect {} to {}", quote(word), place);
    draft.report.notes.push_back(name.empty() ? formatted("Disconnected {}.", place)
                                              : formatted("Connected {} to {}.", quote(word), place));
    restoreOrder(draft, index);
    removeOrphanedConstants(draft, index);
}

void connectOutput(Draft& draft, const Arguments& arguments) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const ValueRef old = requireValue(index, arguments.required("output"));
    const Value& value = index.value(old);
    const std::vector<ValueRef>& outputs = index.scope(value.scope).outputs;
    const auto position = std::ranges::find(outputs, old);
    if (position == outputs.end())
        fail("{} is not an output of {}.", quote(value.name), describeScope(index, value.scope));
    const ValueRef tensor = requireVisible(index, value.scope, arguments.required("tensor"));
    if (tensor == old) return;
    rewireGraphOutput(draft, value.scope, position - outputs.begin(), tensor);
    if (value.scope == kMainScope && value.producer != kNone) {
        // The output keeps its name, so the tensor that had it needs another.
        renameInNodes(draft, old, draft.freshName(std::string(value.name) + "_before"));
    }
    draft.title = formatted("Return {} as {}", quote(index.value(tensor).name), quote(value.name));
    draft.report.notes.push_back(
        formatted("The output {} now returns {}.", quote(value.name), quote(index.value(tensor).name)));
    restoreOrder(draft, index);
}

}  // namespace scalpel
