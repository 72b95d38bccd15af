#include "core/analysis/overview.h"

#include <algorithm>

#include "core/analysis/cost.h"
#include "core/analysis/labels.h"
#include "core/model/tensor_walk.h"

namespace scalpel {

Overview makeOverview(const Shapes& shapes, const std::map<std::string, int64_t>& sizes) {
    const ModelIndex& index = *shapes.index;
    Overview overview;
    const auto sizeOf = [&](const std::string& symbol) -> std::optional<Expr> {
        if (!sizes.contains(symbol)) return std::nullopt;
        return overview.sizes[symbol] = sizes.at(symbol);
    };
    const auto dimsOf = [&](ValueRef value) {
        return shapes.fact(value).dims.and_then([&](Exprs dims) {
            for (Expr& dim : dims) dim = dim.substituted(sizeOf);
            return toIntegers(dims);
        });
    };
    std::map<ValueRef, uint64_t> weights;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        weights.merge(findParameters(index, ref));
        const std::optional<uint64_t> macs = countMacs(index.node(ref), dimsOf);
        const bool isCounted = macs && index.node(ref).scope == kMainScope;
        overview.macs += isCounted ? *macs : 0;
        overview.lacksMacs |= !isCounted && macs != 0U;
    }
    for (const auto& [weight, count] : weights) overview.parameters += count;
    std::map<ElementType, uint64_t> bytes;
    for (const TensorPtr& tensor : allTensors(*index.model())) bytes[tensor->element] += tensor->storedSize();
    overview.weightBytes.assign(bytes.begin(), bytes.end());
    std::ranges::stable_sort(overview.weightBytes, std::greater(), &std::pair<ElementType, uint64_t>::second);
    return overview;
}

std::vector<std::pair<std::string, size_t>> countOperators(const ModelIndex& index) {
    std::map<std::string, size_t> counts;
    for (const IndexedNode& entry : index.nodes()) ++counts[qualifiedOp(*entry.node)];
    std::vector<std::pair<std::string, size_t>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, size_t>::second);
    return sorted;
}

}  // namespace scalpel
