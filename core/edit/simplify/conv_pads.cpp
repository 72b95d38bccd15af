#include <algorithm>

#include "core/edit/simplify/rules.h"

namespace scalpel {

// A Conv pads with zeros itself, but only its spatial axes, and it cannot crop.
bool fusePadIntoConv(Rewriter& at) {
    const IndexedNode* pad = at.node().is("Conv") ? at.producer(at.entry().input(0), {"Pad"}) : nullptr;
    if (!pad || at.node().text("auto_pad", "NOTSET").starts_with("SAME")) return false;
    const bool fillsZeros =
        pad->node->text("mode", "constant") == "constant" && pad->node->real("value", 0) == 0 &&
        (pad->input(2) == kNone || at.numbers(pad->input(2), 1) == std::vector<Number>{0});
    const auto pads = at.integers(*pad, 1, "pads");
    if (!fillsZeros || !pads || pads->size() < 6 || pad->input(3) != kNone) return false;

    const size_t rank = pads->size() / 2;
    Integers merged(std::from_range, at.node().integers("pads"));
    merged.resize(2 * (rank - 2));
    for (size_t i = 0, next = 0; i < 2 * rank; ++i) {
        const bool isSpatial = i % rank >= 2;
        if ((*pads)[i] < 0 || (!isSpatial && (*pads)[i] != 0)) return false;
        if (isSpatial) merged[next++] += (*pads)[i];
    }
    Node conv = at.node();
    conv.inputs[0] = pad->node->inputs[0];
    conv.erase("auto_pad");
    conv.set(intsAttribute("pads", merged));
    return at.replaceBy(conv);
}

}  // namespace scalpel
