#include <algorithm>

#include "core/edit/simplify/rules.h"

namespace scalpel {
namespace {

// Which dimensions of the node's higher-ranked side it adds or drops. Empty if that is not known.
std::vector<bool> unitAxes(const Rewriter& at, const IndexedNode& entry) {
    const Exprs* dims = at.dims(entry.node->is("Squeeze") ? entry.input(0) : entry.output(0));
    const auto axes = at.integers(entry, 1, "axes");
    if (!dims || !axes || axes->empty()) return {};
    std::vector<bool> isUnit(dims->size());
    for (const int64_t axis : *axes) {
        const auto position = normaliseAxis(axis, dims->size());
        if (!position) return {};
        isUnit[*position] = true;
    }
    return isUnit;
}

}  // namespace

// Two Squeezes are one, and so are two Unsqueezes.
bool mergeSqueezes(Rewriter& at) {
    if (!at.node().isOneOf({"Squeeze", "Unsqueeze"})) return false;
    const IndexedNode* first = at.soleProducer(at.entry().input(0), {at.node().op});
    if (!first) return false;
    std::vector<bool> wide = unitAxes(at, at.entry());
    std::vector<bool> narrow = unitAxes(at, *first);
    if (at.node().is("Squeeze")) std::swap(wide, narrow);
    if (narrow.empty() || std::ranges::count(wide, false) != std::ssize(narrow)) return false;
    Integers axes;
    for (int64_t axis = 0, kept = 0; axis < std::ssize(wide); ++axis) {
        if (wide[axis] || narrow[kept++]) axes.push_back(axis);
    }
    Node merged = at.node();
    merged.inputs = {first->node->inputs[0]};
    at.builder().setIntegers(merged, "axes", axes);
    return at.replaceBy(merged);
}

}  // namespace scalpel
