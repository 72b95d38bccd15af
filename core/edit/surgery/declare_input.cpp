
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/typed_name.h"

namespace scalpel {
namespace {

struct DeclareInput {
    std::string input;
};

void declareInput(Draft& draft, const DeclareInput& settings) {
    const TypedName given = parseTypedName(draft.index(), settings.input);
    const Value& value = draft.index().value(given.tensor);
    if (value.isDefined())
        fail("{} is defined already. Cut before it to make it an input.", quote(value.name));
    if (!given.element || !given.shape)
        fail("An input needs a type and a shape, as in {}:float32:[batch,10].", printable(value.name));
    draft.graph(kMainScope).inputs.push_back({std::string(value.name), {*given.element, given.shape}});
    draft.report.notes.push_back(formatted("{} is now an input.", quote(value.name)));
}

}  // namespace

EditKind declareInputEdit() {
    return Declaration<DeclareInput>({.id = "declare_input",
                                      .title = "Make it an input",
                                      .help = "Make an input of a tensor that nothing makes",
                                      .changesTypes = true})
        .text(&DeclareInput::input, {.key = "input",
                                     .help = "The tensor with its type, such as x:float32:[batch,10]",
                                     .placeholder = "NAME:DTYPE:[DIMS]",
                                     .isRequired = true})
        .menu({Section::Model, "Declare a missing input…"})
        .appliedBy(declareInput);
}

}  // namespace scalpel
