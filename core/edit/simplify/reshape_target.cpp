#include <algorithm>

#include "core/edit/simplify/rules.h"

namespace scalpel {
namespace {

// A tensor may well be empty, as when nothing is detected. Only an empty batch is ruled out.
bool isNeverZero(const Rewriter& at, const Expr& dim) {
    if (isAtLeast(dim, 1)) return true;
    const auto& inputs = at.index().scope(kMainScope).inputs;
    const Exprs* first = inputs.empty() ? nullptr : at.dims(inputs.front());
    return first && first->size() > 1 && !first->front().number() && isAtLeast(dim, first->front());
}

}  // namespace

std::optional<Integers> constantTarget(const Rewriter& at, ValueRef source) {
    const Exprs* from = at.dims(source);
    const Exprs* to = at.dims(at.entry().output(0));
    if (!to) return std::nullopt;
    Integers target;
    bool othersMayBeZero = false;
    for (const Expr& dim : *to) {
        const bool isCopied = from && target.size() < from->size() && (*from)[target.size()] == dim;
        if (dim == 0 && !isCopied) return std::nullopt;
        target.push_back(dim.number().value_or(isCopied ? 0 : -1));
        othersMayBeZero |= target.back() == 0 && !isNeverZero(at, dim);
    }
    const auto open = std::ranges::find(target, -1);
    if (open == target.end()) return target;
    if (std::ranges::count(target, -1) > 1) return std::nullopt;
    // Beside a zero, -1 has no answer. That is no loss where the model had it already.
    const auto& given = at.fact(at.node().is("Reshape") ? at.entry().input(1) : kNone).values;
    const bool wasOpen = given && given->size() == target.size() && (*given)[open - target.begin()] == -1;
    return wasOpen || !othersMayBeZero ? std::optional(target) : std::nullopt;
}

bool fixReshapeTarget(Rewriter& at) {
    if (!at.node().is("Reshape") || at.entry().input(1) == kNone) return false;
    if (at.index().storedValue(at.entry().input(1))) return false;
    const auto target = constantTarget(at, at.entry().input(0));
    if (!target) return false;
    Node reshape = at.node();
    reshape.erase("allowzero");
    reshape.inputs[1] = at.builder().int64s(*target, "shape");
    return at.replaceBy(reshape);
}

}  // namespace scalpel
