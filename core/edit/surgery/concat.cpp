
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/appending.h"

namespace scalpel {
namespace {

struct Concatenation {
    std::vector<ValueRef> tensors;
    int64_t axis = 0;
};

void concatenateTensors(Draft& draft, const Concatenation& settings) {
    const Sources sources = sourcesOf(draft.index(), settings.tensors);
    Builder builder = builderAfter(draft, sources);
    const std::string whole = builder.freshName("concat");
    builder.op("Concat", sources.names, {intAttribute("axis", settings.axis)}, whole);
    finishAppending(draft, sources, {whole}, "Concatenate " + counted(sources.names.size(), "tensor"));
}

}  // namespace

EditKind concatEdit() {
    return Declaration<Concatenation>(
               {.id = "concat", .title = "Concatenate", .help = "Join tensors along an axis"})
        .tensors(&Concatenation::tensors,
                 {.key = "tensors", .help = "The tensors to join, in order", .isRequired = true})
        .integer(&Concatenation::axis, {"axis", "Along which axis"})
        .menu({Section::Presets, "", Needs::Several, "tensors", "", {{"axis", {"0"}}}})
        .appliedBy(concatenateTensors);
}

}  // namespace scalpel
