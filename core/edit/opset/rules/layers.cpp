// Gemm, recurrent layers, attention and the Fourier transform.

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

void lowerGemmBias(Site& site) {
    if (!site.has(2)) site.setInput(2, scalarOfInputType(site, 0, "bias"));
}

void raiseOutputSequence(Site& site) {
    site.node.erase("output_sequence");
}

void lowerOutputSequence(Site& site) {
    if (!site.output(0).empty()) site.node.set(intAttribute("output_sequence", 1));
}

// Below opset 14 the batch comes after the time and the direction.
void lowerLayout(Site& site) {
    constexpr std::array<size_t, 3> kBatchedInputs = {0, 5, 6};  // X, initial_h and initial_c.
    if (site.integer("layout", 0) == 0) return;
    site.node.erase("layout");
    const Attribute swapped = intsAttribute("perm", {1, 0, 2});
    for (const size_t slot : kBatchedInputs) {
        if (site.has(slot)) site.setInput(slot, site.add("Transpose", {site.input(slot)}, {swapped}));
    }
    site.append(0, "Transpose", {}, {intsAttribute("perm", {2, 0, 1, 3})});
    site.append(1, "Transpose", {}, {swapped});
    site.append(2, "Transpose", {}, {swapped});
}

// The default axis was 1, and became the last of the signal.
void raiseDft(Site& site) {
    site.setInput(2, scalar(site, ElementType::Int64, site.integer("axis", 1), "axis"));
    site.node.erase("axis");
}

void lowerDft(Site& site) {
    const Integers given = site.requireIntegers(2, "axis");
    const int64_t axis = given.empty() ? -2 : given.front();
    site.node.set(intAttribute("axis", site.rank(0) ? positiveAxis(axis, *site.rank(0)) : axis));
    site.setInput(2, "");
}

// A mask that is shorter than the keys is broadcast in opset 23, and padded in 24.
constexpr size_t kMask = 3;

// Nothing if that is not known.
std::optional<bool> maskCoversKeys(const Site& site) {
    constexpr size_t kKeys = 1;
    constexpr size_t kPastKeys = 4;
    const auto lengthAlong = [&](size_t slot, size_t fromBack) -> std::optional<Expr> {
        const Exprs dims = site.dims(slot).value_or(Exprs());
        return dims.size() < fromBack ? std::nullopt : std::optional(dims[dims.size() - fromBack]);
    };
    const auto mask = lengthAlong(kMask, 1);
    const auto keys = lengthAlong(kKeys, 2);
    const auto past = site.has(kPastKeys) ? lengthAlong(kPastKeys, 2) : Expr(0);
    if (!mask || !keys || !past) return std::nullopt;
    const auto missing = (*keys + *past - *mask).number();
    return missing ? std::optional(*missing == 0) : std::nullopt;
}

void raiseAttention(Site& site) {
    if (site.size(kMask, -1) == 1 && !maskCoversKeys(site).value_or(false))
        fail("from opset 24 on its mask would be padded along the keys, and not broadcast");
}

void lowerAttention(Site& site) {
    if (!site.has(kMask)) return;
    const auto covers = maskCoversKeys(site);
    if (!covers) return site.warn("The mask of {} was taken to be as long as the keys, as opset 23 demands.");
    if (!*covers) fail("below opset 24 its mask must be as long as the keys");
}

}  // namespace

std::vector<Step> layerSteps() {
    return {
        {{"Attention"}, 24, raiseAttention, lowerAttention},
        {{"DFT"}, 20, raiseDft, lowerDft},
        {{"Gemm"}, 11, nullptr, lowerGemmBias},
        {{"GRU", "LSTM", "RNN"}, 7, raiseOutputSequence, lowerOutputSequence},
        {{"GRU", "LSTM", "RNN"}, 14, nullptr, lowerLayout},
    };
}

}  // namespace scalpel::opset
