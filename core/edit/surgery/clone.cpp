
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/appending.h"

namespace scalpel {
namespace {

struct Cloning {
    ValueRef tensor = kNone;
    int64_t copies = 2;
};

void cloneTensor(Draft& draft, const Cloning& settings) {
    const Sources sources = sourcesOf(draft.index(), {settings.tensor});
    requireFewResults(settings.copies, "copies");
    Builder builder = builderAfter(draft, sources);
    StringList copies;
    for (int64_t i = settings.copies; i > 0; --i)
        copies.push_back(builder.op("Identity", sources.names, {}, builder.freshName("identity")));
    finishAppending(draft, sources, copies, "Clone " + quote(sources.names[0]));
}

}  // namespace

EditKind cloneEdit() {
    return Declaration<Cloning>({.id = "clone", .title = "Clone", .help = "Make copies of a tensor"})
        .tensor(&Cloning::tensor, {.key = "tensor", .help = "The tensor to copy", .isRequired = true})
        .integer(&Cloning::copies, {"copies", "How many copies"})
        .menu({Section::Presets, "", Needs::OneTensor, "tensor", "", {{"copies", {"2"}}}})
        .appliedBy(cloneTensor);
}

}  // namespace scalpel
