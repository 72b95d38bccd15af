
#include "core/base/text.h"
#include "core/edit/declaration.h"
#include "core/edit/surgery/appending.h"

namespace scalpel {
namespace {

struct Summation {
    std::vector<ValueRef> tensors;
};

void sumTensors(Draft& draft, const Summation& settings) {
    const Sources sources = sourcesOf(draft.index(), settings.tensors);
    if (sources.names.size() < 2) fail("A sum needs two tensors or more.");
    Builder builder = builderAfter(draft, sources);
    std::string sum = sources.names[0];
    // The operator Sum takes no integers.
    if (isInteger(draft.shapes().fact(sources.tensors[0]).element)) {
        for (const std::string& next : std::span(sources.names).subspan(1))
            sum = builder.op("Add", {sum, next}, {}, builder.freshName("add"));
    } else {
        sum = builder.op("Sum", sources.names, {}, builder.freshName("sum"));
    }
    finishAppending(draft, sources, {sum}, "Sum " + counted(sources.names.size(), "tensor"));
}

}  // namespace

EditKind sumEdit() {
    return Declaration<Summation>({.id = "sum", .title = "Sum", .help = "Add tensors up"})
        .tensors(&Summation::tensors, {.key = "tensors", .help = "The tensors to add up", .isRequired = true})
        .menu({Section::Presets, "Sum", Needs::Several, "tensors"})
        .appliedBy(sumTensors);
}

}  // namespace scalpel
