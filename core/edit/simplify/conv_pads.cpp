#include "core/edit/simplify/rules.h"

namespace scalpel {
namespace {

bool fillsZeros(const Rewriter& at, const IndexedNode& pad) {
    const bool isConstant = pad.node->text("mode", "constant") == "constant";
    const bool hasZeroInput = pad.input(2) == kNone || at.numbers(pad.input(2), 1) == std::vector<Number>{0};
    return isConstant && pad.node->real("value", 0) == 0 && hasZeroInput;
}

// A Conv pads only its spatial axes, and it cannot crop.
std::optional<Integers> withMorePads(const Node& conv, const Integers& pads) {
    const size_t rank = pads.size() / 2;
    if (rank < 3) return std::nullopt;
    Integers merged(std::from_range, conv.integers("pads"));
    merged.resize(2 * (rank - 2));
    for (size_t i = 0, next = 0; i < 2 * rank; ++i) {
        const bool isSpatial = i % rank >= 2;
        if (pads[i] < 0 || (!isSpatial && pads[i] != 0)) return std::nullopt;
        if (isSpatial) merged[next++] += pads[i];
    }
    return merged;
}

}  // namespace

// A Conv pads with zeros itself.
bool fusePadIntoConv(Rewriter& at) {
    static const Pattern kPaddedConv("(x) => (y) { padded = Pad(x)  y = Conv(padded) }",
                                     {.sharesInnerValues = true, .isLoose = true});
    return at.match(kPaddedConv, [&](const PatternMatch& found) {
        const IndexedNode& pad = found.producer("padded");
        const bool namesAxes = pad.input(3) != kNone;
        const bool padsItself = at.node().text("auto_pad", "NOTSET").starts_with("SAME");
        const auto pads = at.integers(pad, 1, "pads");
        if (namesAxes || padsItself || !pads || !fillsZeros(at, pad)) return false;
        const auto merged = withMorePads(at.node(), *pads);
        if (!merged) return false;
        Node conv = at.node();
        conv.inputs[0] = found.name("x");
        conv.erase("auto_pad");
        conv.set(intsAttribute("pads", *merged));
        return at.replaceBy(conv);
    });
}

}  // namespace scalpel
