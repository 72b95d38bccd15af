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
    static const Pattern kCasts("(x) => (y) { between = Cast(x)  y = Cast(between) }",
                                {.sharesInnerValues = true, .isLoose = true});
    return at.match(kCasts, [&](const PatternMatch& found) {
        const auto elementOf = [&](std::string_view name) { return at.fact(found.value(name)).element; };
        if (traits(elementOf("y")).bits == 0 || !losesNothing(elementOf("x"), elementOf("between")))
            return false;
        Node cast = at.node();
        cast.inputs[0] = found.name("x");
        return at.replaceBy(cast);
    });
}

}  // namespace scalpel
