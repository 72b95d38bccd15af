#include "core/edit/simplify/rules.h"

namespace scalpel {

// Exporters take one dimension of a shape as a scalar, and then make a vector of it. One Gather does both.
bool gatherAsVector(Rewriter& at) {
    const IndexedNode* gather =
        at.node().is("Unsqueeze") ? at.producer(at.entry().input(0), {"Gather"}) : nullptr;
    if (!gather || at.fact(gather->output(0)).dims != Exprs() ||
        at.fact(at.entry().output(0)).dims != Exprs{1})
        return false;
    const auto position = at.fact(gather->input(1)).staticValues();
    if (!position) return false;
    Node vector = *gather->node;
    vector.name = at.node().name;
    vector.inputs[1] = at.addConstant(makeInt64s(*position), "indices");
    return at.replaceBy(vector);
}

}  // namespace scalpel
