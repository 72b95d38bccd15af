#include "core/edit/simplify/rules.h"

namespace scalpel {

// Exporters take one dimension of a shape as a scalar, and then make a vector of it. One Gather does both.
bool gatherAsVector(Rewriter& at) {
    static const Pattern kPick(
        "(shape, position) => (vector) { scalar = Gather(shape, position)  vector = Unsqueeze(scalar) }",
        {.sharesInnerValues = true, .isLoose = true});
    return at.match(kPick, [&](const PatternMatch& found) {
        const bool makesVectorOfOne =
            at.fact(found.value("scalar")).dims == Exprs() && at.fact(found.value("vector")).dims == Exprs{1};
        const auto position = at.fact(found.value("position")).staticValues();
        if (!makesVectorOfOne || !position) return false;
        Node gather = *found.producer("scalar").node;
        gather.name = at.node().name;
        gather.inputs[1] = at.builder().int64s(*position, "indices");
        return at.replaceBy(gather);
    });
}

}  // namespace scalpel
