// The axes of a reduction became an input: ReduceSum's with opset 13, and the others' with 18.

#include "core/edit/opset/operands.h"
#include "core/edit/opset/steps.h"

namespace scalpel::opset {
namespace {

void raiseReduction(Site& site) {
    listToInput(site, "axes", 1);
}

// Reducing over no axis leaves what the operator does to each element.
void becomeElementwise(Site& site) {
    const std::string data = site.input(0);
    if (site.node.isOneOf({"ReduceL1", "ReduceL2"})) return site.become("Abs", {data});
    if (site.node.is("ReduceLogSum")) return site.become("Log", {data});
    if (site.node.is("ReduceSumSquare")) return site.become("Mul", {data, data});
    site.become("Identity", {data});
}

void lowerReduction(Site& site) {
    inputToList(site, 1, "axes");
    if (!site.node.attribute("axes") && site.integer("noop_with_empty_axes", 0) != 0)
        return becomeElementwise(site);
    site.node.erase("noop_with_empty_axes");
}

}  // namespace

std::vector<Step> reductionSteps() {
    return {
        {{"ReduceSum"}, 13, raiseReduction, lowerReduction},
        {{"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin",
          "ReduceProd", "ReduceSumSquare"},
         18,
         raiseReduction,
         lowerReduction},
    };
}

}  // namespace scalpel::opset
