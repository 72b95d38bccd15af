#include "core/workflow/noise_sources.h"

#include <algorithm>
#include <ranges>

#include "core/display/layers/layers.h"
#include "core/proof/ranking.h"

namespace scalpel {
namespace {

constexpr size_t kMostLayers = 10;
constexpr size_t kMostNodes = 200;
constexpr double kMostOfLayer = 0.9;

// A layer that only holds a worse one would say nothing new.
std::vector<int> findWorst(const Layers& layers, const std::vector<double>& losses) {
    std::vector<int> worst(std::from_range, std::views::iota(0, static_cast<int>(losses.size())));
    for (int layer = 0; layer < std::ssize(losses); ++layer) {
        const int parent = layers.all[layer].parent;
        if (parent >= 0 && losses[layer] > losses[parent] * kMostOfLayer) std::erase(worst, parent);
    }
    std::erase_if(worst, [&](int layer) { return losses[layer] == 0; });
    std::ranges::stable_sort(worst, std::greater(), [&](int layer) { return losses[layer]; });
    worst.resize(std::min(worst.size(), kMostLayers));
    return worst;
}

}  // namespace

NoiseSources findNoiseSources(const ModelIndex& later, const Comparison& comparison) {
    const std::vector<RankedNode> ranked = rankByError(later, comparison);
    if (ranked.empty() || ranked.front().loss == 0) return {};
    const Layers layers = findLayers(later, kMainScope);
    std::vector<double> losses(layers.all.size());
    double total = 0;
    for (const RankedNode& each : ranked) {
        total += each.loss;
        for (int at = layers.innermost[each.node]; at >= 0; at = layers.all[at].parent)
            losses[at] += each.loss;
    }
    NoiseSources sources;
    for (const int layer : findWorst(layers, losses))
        sources.layers.push_back({layer, layers.all[layer].path, losses[layer] / total});
    for (const auto& [node, snr, loss] : ranked | std::views::take(kMostNodes)) {
        if (loss > 0) sources.nodes.push_back({node, snr, loss / total});
    }
    return sources;
}

std::string describeShare(double share, double snr) {
    const std::string text = formatted("adds {:.1f}% of the noise", 100 * share);
    return std::isfinite(snr) ? formatted("{}; SNR {:.1f} dB", text, snr) : text;
}

}  // namespace scalpel
