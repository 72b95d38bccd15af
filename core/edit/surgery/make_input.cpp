
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/rewrite/rewire.h"

namespace scalpel {
namespace {

struct NewInput {
    ValueRef tensor = kNone;
    bool keepsDefault = false;
};

void makeInput(Draft& draft, const NewInput& settings) {
    const ModelIndex& index = draft.index();
    const ValueRef ref = settings.tensor;
    const Value& value = index.value(ref);
    const TensorPtr weight = index.storedValue(ref);
    const bool keepsDefault = settings.keepsDefault;
    if (!weight) fail("{} is not a weight.", quote(value.name));
    if (index.scope(value.scope).function)
        fail("A function cannot read the model's inputs, so {} must stay a constant.", quote(value.name));
    if (value.scope != kMainScope && (value.isOutput || value.input))
        fail("{} is an input or a result of its subgraph, and must stay there.", quote(value.name));
    if (keepsDefault && index.model()->irVersion < 4)
        fail("An input can have a default only from IR version 4 on. Convert to opset 9 or later first.");

    const std::string old(value.name);
    const std::string name = value.scope == kMainScope ? old : draft.freshName(old + "_input");
    rewire(draft, value.uses, name);
    if (value.producer != kNone) draft.remove(value.producer);
    Graph& home = draft.graph(value.scope);
    std::erase_if(home.initializers, [&](const TensorPtr& tensor) { return tensor->name == old; });
    std::erase_if(home.valueInfos, [&](const ValueInfo& info) { return info.name == old; });
    if (!value.input) draft.graph(kMainScope).inputs.push_back({name, weight->type()});
    if (keepsDefault) draft.graph(kMainScope).initializers.push_back(withName(weight, name));
    draft.title = formatted("Make {} an input", quote(name));
    draft.report.notes.push_back(formatted("{} is now an input{}.", quote(name),
                                           keepsDefault ? ", with its values as the default" : ""));
}

}  // namespace

EditKind makeInputEdit() {
    return Declaration<NewInput>({.id = "make_input",
                                  .title = "Make an input",
                                  .help = "Turn a weight into an input of the model",
                                  .changesTypes = true})
        .tensor(&NewInput::tensor,
                {.key = "tensor", .help = "The weight that becomes an input", .isRequired = true})
        .toggle(&NewInput::keepsDefault, {"keep_default", "Keep its values as the default"})
        .menu({Section::Weights,
               "Make the weight an input…",
               Needs::Weight,
               "tensor",
               "",
               {{"keep_default", {}}}})
        .appliedBy(makeInput);
}

}  // namespace scalpel
