#include <algorithm>
#include <numeric>

#include "core/edit/simplify/rules.h"

namespace scalpel {
namespace {

// Empty if it is not known, or not a permutation.
Integers permutation(const Rewriter& at, const IndexedNode& transpose) {
    Integers order(std::from_range, transpose.node->integers("perm"));
    const Exprs* dims = at.dims(transpose.input(0));
    Integers reversed(order.empty() && dims ? dims->size() : order.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    if (order.empty()) return reversed;
    return std::ranges::is_permutation(order, reversed) ? order : Integers();
}

}  // namespace

bool mergeTransposes(Rewriter& at) {
    const IndexedNode* first =
        at.node().is("Transpose") ? at.producer(at.entry().input(0), {"Transpose"}) : nullptr;
    if (!first) return false;
    const Integers inner = permutation(at, *first);
    Integers order = permutation(at, at.entry());
    if (order.empty() || order.size() != inner.size()) return false;
    for (int64_t& axis : order) axis = inner[axis];
    Node merged = at.node();
    merged.inputs[0] = first->node->inputs[0];
    merged.set(intsAttribute("perm", order));
    return at.replaceBy(merged);
}

}  // namespace scalpel
