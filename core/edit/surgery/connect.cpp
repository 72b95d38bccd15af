#include <algorithm>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/node_address.h"
#include "core/edit/surgery/literals.h"
#include "core/model/reach.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/unused.h"

namespace scalpel {
namespace {

struct InputConnection {
    NodeRef node = kNone;
    int64_t input = 0;
    std::string tensor;
};

void refuseCycle(const ModelIndex& index, NodeRef reader, ValueRef tensor) {
    const Value& value = index.value(tensor);
    const NodeRef holder = readerInScope(index, tensor, {reader});
    if (!findUpstream(index, value.scope, {tensor})[holder]) return;
    fail("{} cannot read {}: that tensor is computed from the result of {}, so it would make a cycle.",
         describe(*index.node(reader).node), quote(value.name),
         holder == reader ? "this very node" : describe(*index.node(holder).node));
}

void connectInput(Draft& draft, const InputConnection& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const NodeRef ref = settings.node;
    const IndexedNode& entry = index.node(ref);
    const auto info = lookUpOperator(*entry.node, index.opsets(entry.scope));
    const int64_t slot = settings.input;
    const bool takesOneMore = info->since == 0 || info->input(entry.inputs.size());
    const int64_t count =
        std::max(std::ssize(entry.inputs) + (takesOneMore ? 1 : 0), std::ssize(info->inputs));
    if (slot < 0 || slot >= count) fail("{} has no input {}.", describe(*entry.node), slot);

    const std::string& word = settings.tensor;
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

}  // namespace

EditKind connectEdit() {
    return Declaration<InputConnection>({.id = "connect",
                                         .title = "Connect an input",
                                         .help = "Have a node read another tensor",
                                         .changesTypes = true})
        .node(&InputConnection::node,
              {.key = "node", .help = "The node, by one of its results", .isRequired = true})
        .integer(&InputConnection::input, {"input", "Which input, counted from 0"})
        .text(&InputConnection::tensor,
              {"tensor", "A tensor, a value such as [1, 2], or nothing to disconnect it", "TENSOR|VALUE"})
        .menu({.section = Section::Changes,
               .text = "C&onnect an input…",
               .needs = Needs::OneNode,
               .keys = "W",
               .hasOwnForm = true})
        .appliedBy(connectInput);
}

}  // namespace scalpel
