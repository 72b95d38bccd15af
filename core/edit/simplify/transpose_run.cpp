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
    static const Pattern kTransposes("(x) => (y) { between = Transpose(x)  y = Transpose(between) }",
                                     {.sharesInnerValues = true, .isLoose = true});
    return at.match(kTransposes, [&](const PatternMatch& found) {
        const Integers inner = permutation(at, found.producer("between"));
        Integers order = permutation(at, at.entry());
        if (order.empty() || order.size() != inner.size()) return false;
        for (int64_t& axis : order) axis = inner[axis];
        Node merged = at.node();
        merged.inputs[0] = found.name("x");
        merged.set(intsAttribute("perm", order));
        return at.replaceBy(merged);
    });
}

}  // namespace scalpel
