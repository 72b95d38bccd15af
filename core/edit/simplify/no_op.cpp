#include <algorithm>

#include "core/analysis/foldability.h"
#include "core/edit/simplify/rules.h"

namespace scalpel {
namespace {

bool isAll(const Rewriter& at, ValueRef constant, Number wanted) {
    constexpr uint64_t kLargestRead = 4096;
    if (at.fact(constant).fill == wanted) return true;
    const auto numbers = at.numbers(constant, kLargestRead);
    return numbers && std::ranges::all_of(*numbers, [&](Number number) { return number == wanted; });
}

bool keepsDims(const Rewriter& at, size_t slot) {
    const Exprs* dims = at.dims(at.entry().input(slot));
    return dims && at.fact(at.entry().output(0)).dims == *dims;
}

bool hasOnlyFirstResult(const Rewriter& at) {
    return std::ranges::all_of(std::span(at.entry().outputs).subspan(1), [&](ValueRef output) {
        return output == kNone ||
               (at.index().value(output).uses.empty() && !at.index().value(output).isOutput);
    });
}

bool passesFirstInput(const Rewriter& at) {
    const Node& node = at.node();
    const IndexedNode& entry = at.entry();
    if (node.is("Identity")) return true;
    if (node.is("Dropout")) {
        const bool modeIsCertain = entry.input(2) == kNone || at.fact(entry.input(2)).values;
        return modeIsCertain && !isRandom(at.shapes(), entry) && hasOnlyFirstResult(at);
    }
    if (node.isOneOf({"Cast", "CastLike"})) {
        const ElementType from = at.fact(entry.input(0)).element;
        return traits(from).bits != 0 && from == at.fact(entry.output(0)).element &&
               !(isFloat(from) && traits(from).bits < 16);  // Those saturate.
    }
    if (node.isOneOf({"Concat", "Sum", "Mean", "Min", "Max"})) return entry.inputs.size() == 1;
    if (node.is("Split")) return entry.outputs.size() == 1;
    if (node.is("Transpose")) return node.attribute("perm") && std::ranges::is_sorted(node.integers("perm"));
    if (node.isOneOf({"Reshape", "Flatten", "Squeeze", "Expand", "Tile"})) return keepsDims(at, 0);
    if (node.is("Slice"))
        return keepsDims(at, 0) && (entry.input(4) == kNone || isAll(at, entry.input(4), 1));
    if (node.is("Pad")) {
        const auto pads = at.integers(entry, 1, "pads");
        return pads && *pads == Integers(pads->size());
    }
    if (node.isOneOf({"Add", "Sub"})) return keepsDims(at, 0) && isAll(at, entry.input(1), 0);
    return node.isOneOf({"Mul", "Div", "Pow"}) && keepsDims(at, 0) && isAll(at, entry.input(1), 1);
}

}  // namespace

bool dropNoOp(Rewriter& at) {
    if (passesFirstInput(at)) return at.replaceBy(at.entry().input(0));
    return at.node().isOneOf({"Add", "Mul"}) && keepsDims(at, 1) &&
           isAll(at, at.entry().input(0), at.node().is("Add") ? 0 : 1) && at.replaceBy(at.entry().input(1));
}

}  // namespace scalpel
