#include "core/analysis/sizes/clamp.h"

#include <algorithm>

namespace scalpel {
namespace {

constexpr uint64_t kLongestLimit = 4096;

bool isOurs(const ModelIndex& index, NodeRef node, std::string_view op) {
    return node != kNone && index.node(node).is(op) && index.node(node).node->doc == kClampDoc &&
           index.node(node).input(0) != kNone && index.node(node).output(0) != kNone;
}

std::optional<Clamp> readClamp(const ModelIndex& index, NodeRef ref) {
    const bool isWhere = isOurs(index, ref, "Where");
    if (!isWhere && !isOurs(index, ref, "Min")) return std::nullopt;
    const IndexedNode& entry = index.node(ref);
    Clamp clamp{entry.input(isWhere ? 1 : 0), entry.input(isWhere ? 2 : 1), entry.output(0), ref};
    const TensorPtr limit = index.constant(clamp.limit);
    const auto numbers = limit ? readNumbers(*limit, kLongestLimit) : std::nullopt;
    if (clamp.tensor == kNone || !numbers || numbers->empty()) return std::nullopt;
    clamp.bound = std::ranges::min(*numbers);

    const NodeRef before = index.value(entry.input(0)).producer;
    const std::span<const Use> after = index.value(clamp.result).uses;
    if (isWhere && isOurs(index, before, "Less")) clamp.helpers = {before};
    if (isOurs(index, before, "Cast") && after.size() == 1 && isOurs(index, after[0].reader, "Cast")) {
        clamp.helpers = {before, after[0].reader};
        clamp.tensor = index.node(before).input(0);
        clamp.result = index.node(after[0].reader).output(0);
    }
    return clamp;
}

}  // namespace

std::vector<Clamp> findClamps(const ModelIndex& index) {
    std::vector<Clamp> clamps;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        if (auto clamp = readClamp(index, ref)) clamps.push_back(std::move(*clamp));
    }
    return clamps;
}

}  // namespace scalpel
