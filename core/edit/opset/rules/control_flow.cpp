// Operators with subgraphs, and optional values. The nodes inside a subgraph are converted on their own.

#include <algorithm>

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

// Opset 8 scanned a batch of sequences.
void raiseScan(Site& site) {
    if (site.has(0)) fail("from opset 9 on it takes no sequence lengths");
    if (site.size(1, 0) != 1)
        fail("from opset 9 on it has no batch axis, and its batch is not known to be 1");
    site.node.inputs.erase(site.node.inputs.begin());
    const std::string batchAxis = site.int64s({0}, "axes");
    for (std::string& input : site.node.inputs) input = site.add("Squeeze", {input, batchAxis});
    for (size_t slot = 0; slot < site.node.outputs.size(); ++slot)
        site.append(slot, "Unsqueeze", {batchAxis});
    renameAttribute(site.node, "directions", "scan_input_directions");
}

void lowerScan(Site& site) {
    for (const char* name : {"scan_input_axes", "scan_output_axes", "scan_output_directions"}) {
        if (std::ranges::any_of(site.integers(name), [](int64_t value) { return value != 0; }))
            fail("below opset 9 it has no {}", name);
        site.node.erase(name);
    }
    const std::string batchAxis = site.int64s({0}, "axes");
    for (std::string& input : site.node.inputs) input = site.add("Unsqueeze", {input, batchAxis});
    for (size_t slot = 0; slot < site.node.outputs.size(); ++slot) site.append(slot, "Squeeze", {batchAxis});
    site.node.inputs.insert(site.node.inputs.begin(), "");
    renameAttribute(site.node, "scan_input_directions", "directions");
}

void lowerLoop(Site& site) {
    if (!site.has(2)) fail("below opset 11 it must carry a value from round to round");
}

void lowerIf(Site& site) {
    const auto thenResults = site.branchResults("then_branch");
    const auto elseResults = site.branchResults("else_branch");
    for (size_t i = 0; i < std::min(thenResults.size(), elseResults.size()); ++i) {
        if (!thenResults[i] || !elseResults[i]) continue;
        const Fact& first = *thenResults[i];
        const Fact& second = *elseResults[i];
        if (first.dims && first.dims == second.dims) continue;
        if (first.staticDims() && second.staticDims())
            fail("below opset 11 its branches must give the same shapes");
        site.warn("The branches of {} were taken to give the same shapes, as opsets below 11 demand.");
    }
}

bool isKnownToBePresent(const Site& site) {
    const Fact& fact = site.fact(site.input(0));
    const bool isOptional = !fact.wrappers.empty() && fact.wrappers.front().kind == Wrapper::Kind::Optional;
    return fact.element != ElementType::Undefined && !isOptional;
}

void lowerGetElement(Site& site) {
    if (isKnownToBePresent(site)) site.become("Identity", {site.input(0)});
}

void lowerHasElement(Site& site) {
    if (site.has(0) && !isKnownToBePresent(site)) return;
    const Numbers answer = {site.has(0) ? 1.0L : 0.0L};
    site.become("Constant", {}, {tensorAttribute("value", makeTensor(ElementType::Bool, {}, answer))});
}

}  // namespace

std::vector<Step> controlFlowSteps() {
    return {
        {{"Scan"}, 9, raiseScan, lowerScan},
        {{"If"}, 11, nullptr, lowerIf},
        {{"Loop"}, 11, nullptr, lowerLoop},
        {{"OptionalGetElement"}, 18, nullptr, lowerGetElement},
        {{"OptionalHasElement"}, 18, nullptr, lowerHasElement},
    };
}

}  // namespace scalpel::opset
