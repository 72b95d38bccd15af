#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/node_address.h"
#include "core/model/address.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

struct OutputConnection {
    ValueRef output = kNone;
    std::string tensor;  // As the output's graph names it.
};

void connectOutput(Draft& draft, const OutputConnection& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const ValueRef old = settings.output;
    const Value& value = index.value(old);
    const std::vector<ValueRef>& outputs = index.scope(value.scope).outputs;
    const auto position = std::ranges::find(outputs, old);
    if (position == outputs.end())
        fail("{} is not an output of {}.", quote(value.name), describeScope(index, value.scope));
    const ValueRef tensor = requireVisible(index, value.scope, settings.tensor);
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

}  // namespace

EditKind connectOutputEdit() {
    return Declaration<OutputConnection>({.id = "connect_output",
                                          .title = "Connect an output",
                                          .help = "Have a graph return another tensor",
                                          .changesTypes = true})
        .tensor(&OutputConnection::output,
                {.key = "output", .help = "The output", .placeholder = "OUTPUT", .isRequired = true})
        .text(&OutputConnection::tensor,
              {.key = "tensor", .help = "The tensor to return", .placeholder = "TENSOR", .isRequired = true})
        .menu({Section::Changes, "Return it in place of an output…", Needs::OneTensor, "tensor"})
        .appliedBy(connectOutput);
}

}  // namespace scalpel
