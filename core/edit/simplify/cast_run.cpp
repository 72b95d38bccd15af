#include "core/edit/simplify/rules.h"

namespace scalpel {
namespace {

bool losesNothing(ElementType from, ElementType to) {
    if (from == ElementType::Bool) return isInteger(to) || (isFloat(to) && traits(to).bits >= 16);
    if (isFloat(from) && isFloat(to)) return traits(from).bits >= 16 && traits(to).bits > traits(from).bits;
    return isInteger(from) && isInteger(to) && traits(to).largest >= traits(from).largest &&
           lowestValue(to) <= lowestValue(from);
}

}  // namespace

// A Cast after one that loses nothing can read the original.
bool mergeCasts(Rewriter& at) {
    const IndexedNode* first = at.node().is("Cast") ? at.producer(at.entry().input(0), {"Cast"}) : nullptr;
    if (!first || traits(at.fact(at.entry().output(0)).element).bits == 0 ||
        !losesNothing(at.fact(first->input(0)).element, at.fact(first->output(0)).element))
        return false;
    Node cast = at.node();
    cast.inputs[0] = first->node->inputs[0];
    return at.replaceBy(cast);
}

}  // namespace scalpel
