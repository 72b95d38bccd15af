#include <algorithm>

#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/node_address.h"
#include "core/edit/surgery/new_node.h"
#include "core/rewrite/builder.h"
#include "core/rewrite/rewire.h"
#include "core/rewrite/stored_types.h"

namespace scalpel {
namespace {

struct Insertion : NewNode {
    ValueRef tensor = kNone;
    std::optional<std::vector<NodeRef>> readers;
};

void insertNode(Draft& draft, const Insertion& settings) {
    const SnapshotPtr before = draft.snapshot();
    const ModelIndex& index = before->index();
    const ValueRef tensor = settings.tensor;
    const Value& value = index.value(tensor);
    std::vector<Use> uses(std::from_range, value.uses);
    ScopeRef scope = value.scope;
    const bool takesAll = !settings.readers;
    if (!takesAll) {
        const std::vector<NodeRef>& readers = *settings.readers;
        std::erase_if(uses, [&](const Use& use) { return !std::ranges::contains(readers, use.reader); });
        if (uses.empty()) fail("{} does not read {}.", describeNodes(index, readers), quote(value.name));
        scope = index.node(readers.front()).scope;
    }
    Node node = makeNode(draft, scope, settings);
    const std::string name(value.name);
    const std::vector<ValueRef> read =
        connectInputs(draft, scope, node, settings.inputs.value_or(StringList{name}));

    const bool coversOutput = takesAll && value.isOutput && value.producer != kNone;
    const Gap gap = coversOutput ? openGapAfterProducer(draft, tensor, name + "_before_" + lowercase(node.op))
                                 : openGapBefore(draft, tensor, uses, name + "_" + lowercase(node.op));
    std::ranges::replace(node.inputs, name, gap.source);
    node.outputs = {gap.result};
    addRequiredOutputs(draft, scope, node);
    draft.title = formatted("Insert {} after {}", printable(node.op), quote(name));
    draft.report.notes.push_back(formatted("Inserted {} after {}.", describe(node), quote(name)));
    const bool isStandard = node.isStandard();
    Builder(draft, afterDefinitions(index, scope, read)).add(std::move(node));
    restoreOrder(draft, index);
    // After a custom operator, the declarations are all that is known.
    if (isStandard) refreshStoredTypes(draft, *before);
}

MenuEntry presetFor(const std::string& op) {
    return {.section = Section::Presets,
            .text = formatted("Insert a {}…", op),
            .needs = Needs::OneTensor,
            .selects = "tensor",
            .arguments = {{"op", {op}}},
            .hasOwnForm = true};
}

}  // namespace

EditKind insertEdit() {
    Declaration<Insertion> insert({.id = "insert",
                                   .title = "Insert an operator",
                                   .help = "Put a new node between a tensor and its readers"});
    insert
        .tensor(&Insertion::tensor,
                {.key = "tensor", .help = "The tensor after which to insert", .isRequired = true})
        .nodes(&Insertion::readers, {"readers", "Only before these nodes"});
    return withNewNode(insert)
        .menu({.section = Section::Changes,
               .text = "&Insert an operator…",
               .needs = Needs::OneTensor,
               .selects = "tensor",
               .keys = "I",
               .hasOwnForm = true})
        .menu(presetFor("Cast"))
        .menu(presetFor("Transpose"))
        .appliedBy(insertNode);
}

}  // namespace scalpel
