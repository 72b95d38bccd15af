#include "core/edit/opset/steps.h"

#include <algorithm>

#include "core/edit/decompose/decompositions.h"
#include "core/edit/opset/conformance.h"

namespace scalpel::opset {
namespace {

const std::vector<Step>& allSteps() {
    static const std::vector<Step> kSteps = [] {
        std::vector<Step> steps;
        for (const auto family :
             {axisSteps, broadcastSteps, controlFlowSteps, elementwiseSteps, indexingSteps, layerSteps,
              normalisationSteps, poolingSteps, quantisationSteps, reductionSteps, resizeSteps, shapeSteps})
            steps.append_range(family());
        return steps;
    }();
    return kSteps;
}

}  // namespace

void stepTo(Site& site, int64_t next) {
    const bool isUp = next > site.opset;
    const int64_t version = std::max(site.opset, next);
    const auto from = schemaAt(site.node, site.opset);
    site.opset = next;
    if (from->since == schemaAt(site.node, next)->since) return;
    if (version > kNewestReviewedOpset)
        fail("it changed with opset {} in a way that is not known here", version);
    const std::string op = site.node.op;
    for (const Step& step : allSteps()) {
        const Rule rule = isUp ? step.up : step.down;
        if (rule && step.version == version && std::ranges::contains(step.ops, op)) rule(site);
        if (site.node.op != op) break;
    }
    const auto to = schemaAt(site.node, site.opset);
    const bool isLacking = to->since == 0 || (to->isDeprecated && !isUp);
    if (isLacking && !isUp && canDecompose(site.node)) {
        site.opset = version;
        return decomposeNode(site);
    }
    if (to->since == 0) fail("opset {} has no such operator", site.target());
    if (site.node.op == op) dropUnused(site, *from, *to);
}

void stepToTarget(Site& site) {
    // A file may claim any opset, but no schema changes beyond the newest.
    site.opset = std::clamp<int64_t>(site.opset, 1, newestStandardOpset());
    while (site.opset != site.target() && !site.isDissolved())
        stepTo(site, site.opset + (site.target() > site.opset ? 1 : -1));
}

}  // namespace scalpel::opset
