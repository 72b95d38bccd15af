#include "core/proof/ranking.h"

#include <algorithm>

namespace scalpel {

std::vector<RankedNode> rankByError(const ModelIndex& later, const Comparison& comparison) {
    // A tensor without a counterpart has the noise of what it is made from, and its maker answers for what
    // the next measured one gains. So the noise of a Q/DQ pair counts for the layer before it.
    std::vector<double> shares(later.values().size());
    std::vector<RankedNode> ranked;
    for (const Scope& scope : later.scopes()) {
        for (const NodeRef ref : scope.order) {
            const IndexedNode& entry = later.node(ref);
            double inherited = 0;
            for (const ValueRef input : entry.inputs)
                inherited = std::max(inherited, input == kNone ? 0 : shares[input]);
            std::optional<double> snr;
            for (const ValueRef output : entry.outputs) {
                if (output == kNone) continue;
                const auto found = comparison.inner.find(output);
                shares[output] = inherited;
                if (found == comparison.inner.end()) continue;
                const double own = found->second.isBeyondMeasure() ? -INFINITY : found->second.snr();
                shares[output] = std::min(std::pow(10, -own / 10), 1.0);
                snr = std::min(snr.value_or(own), own);
            }
            if (!snr || *snr == INFINITY) continue;
            NodeRef blamed = ref;
            for (int step = 0; step < 2 && later.node(blamed).node->op.ends_with("uantizeLinear"); ++step) {
                const ValueRef input = later.node(blamed).input(0);
                if (input != kNone && later.value(input).producer != kNone)
                    blamed = later.value(input).producer;
            }
            const double loss = std::max(std::min(std::pow(10, -*snr / 10), 1.0) - inherited, 0.0);
            if (!ranked.empty() && ranked.back().node == blamed) {
                ranked.back() = {blamed, *snr, ranked.back().loss + loss};
            } else {
                ranked.push_back({blamed, *snr, loss});
            }
        }
    }
    std::ranges::stable_sort(ranked, std::greater(), &RankedNode::loss);
    return ranked;
}

}  // namespace scalpel
