#include <algorithm>
#include <numeric>

#include "core/edit/simplify/rules.h"

namespace scalpel {

// Two Slices with constant operands, on different axes, are one.
bool mergeSlices(Rewriter& at) {
    const IndexedNode* first =
        at.node().is("Slice") ? at.soleProducer(at.entry().input(0), {"Slice"}) : nullptr;
    const Exprs* dims = first ? at.dims(first->input(0)) : nullptr;
    if (!dims || first->input(1) == kNone) return false;
    constexpr std::array<std::string_view, 4> kRoles = {"starts", "ends", "axes", "steps"};
    std::array<Integers, 4> merged;
    for (const IndexedNode* slice : {first, &at.entry()}) {
        std::array<Integers, 4> operands;
        for (size_t i = 0; i < kRoles.size(); ++i) {
            const auto values = at.integers(*slice, i + 1, kRoles[i]);
            if (!values) return false;
            operands[i] = *values;
        }
        auto& [starts, ends, axes, steps] = operands;
        if (axes.empty()) {
            axes.resize(starts.size());
            std::ranges::iota(axes, 0);
        }
        if (steps.empty()) steps.assign(starts.size(), 1);
        for (int64_t& axis : axes) {
            if (axis < 0) axis += std::ssize(*dims);
            if (std::ranges::contains(merged[2], axis)) return false;
        }
        for (size_t i = 0; i < kRoles.size(); ++i) merged[i].append_range(operands[i]);
    }
    Node slice = at.node();
    slice.inputs = {first->node->inputs[0]};
    for (size_t i = 0; i < kRoles.size(); ++i)
        slice.inputs.push_back(at.addConstant(makeInt64s(merged[i]), kRoles[i]));
    return at.replaceBy(slice);
}

}  // namespace scalpel
