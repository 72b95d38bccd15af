#include "core/analysis/shapes/movement.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/analysis/shapes/slicing.h"

namespace scalpel {
namespace {

using Origins = std::optional<std::vector<Origin>>;

// Builds the map from `locate`, which turns a position in the result into one in an operand, and returns that
// operand's slot. A position outside the operand means that the node is invalid.
template <class Locate>
Origins mapPositions(std::span<const Integers> operands, const Integers& result, const Locate& locate) {
    std::vector<Origin> origins(elementCount(result).value_or(0));
    Integers position;
    for (size_t element = 0; element < origins.size(); ++element) {
        position.resize(result.size());
        auto rest = static_cast<int64_t>(element);
        for (size_t axis = result.size(); axis-- > 0; rest /= result[axis])
            position[axis] = rest % result[axis];

        const size_t slot = locate(position);
        if (slot >= operands.size() || position.size() != operands[slot].size()) return std::nullopt;
        int64_t flat = 0;
        for (const auto [at, size] : std::views::zip(position, operands[slot])) {
            if (at < 0 || at >= size) return std::nullopt;
            flat = flat * size + at;
        }
        origins[element] = {slot, static_cast<size_t>(flat)};
    }
    return origins;
}

// Serves Tile and broadcasting alike: both wrap around.
Origins repeat(const Integers& source, const Integers& result) {
    if (source.size() > result.size()) return std::nullopt;
    return mapPositions({&source, 1}, result, [&](Integers& position) {
        position.erase(position.begin(), position.end() - std::ssize(source));
        for (auto [at, size] : std::views::zip(position, source)) at %= std::max<int64_t>(size, 1);
        return 0;
    });
}

Origins concat(const Operands& in, const Integers& result) {
    const auto axis = normaliseAxis(in.node.integer("axis", 0), result.size());
    std::vector<Integers> parts;
    for (const FactPtr& fact : in.facts) {
        const auto dims = fact ? fact->staticDims() : std::nullopt;
        if (!axis || !dims || dims->size() != result.size()) return std::nullopt;
        parts.push_back(*dims);
    }
    return mapPositions(parts, result, [&, along = axis.value_or(0)](Integers& position) {
        size_t slot = 0;
        while (slot < parts.size() && position[along] >= parts[slot][along])
            position[along] -= parts[slot++][along];
        return slot;
    });
}

Origins gather(const Operands& in, const Integers& source, const Integers& result) {
    const auto axis = normaliseAxis(in.node.integer("axis", 0), source.size());
    const auto indices = in.has(1) ? in.facts[1]->staticValues() : std::nullopt;
    if (!axis || !indices || !in.dims(1) || result.size() + 1 != source.size() + in.dims(1)->size())
        return std::nullopt;
    const auto along = static_cast<ptrdiff_t>(*axis);
    const auto indexRank = std::ssize(*in.dims(1));
    return mapPositions({&source, 1}, result, [&](Integers& position) {
        size_t flat = 0;
        for (ptrdiff_t i = along; i < along + indexRank; ++i) flat = flat * result[i] + position[i];
        if (flat >= indices->size()) return 1;
        const int64_t index = (*indices)[flat];
        position.erase(position.begin() + along, position.begin() + along + indexRank);
        position.insert(position.begin() + along, index < 0 ? index + source[along] : index);
        return 0;
    });
}

Origins slice(const Operands& in, const Integers& source, const Integers& result) {
    const auto slices = resolveSlice(in);
    if (!slices || slices->size() != result.size()) return std::nullopt;
    return mapPositions({&source, 1}, result, [&](Integers& position) {
        for (auto [at, axis] : std::views::zip(position, *slices)) {
            const auto first = axis.first.number();
            at = axis.length && first ? *first + at * axis.step : -1;
        }
        return 0;
    });
}

Origins split(const Operands& in, size_t output, const Integers& source, const Integers& result) {
    const auto axis = normaliseAxis(in.node.integer("axis", 0), result.size());
    const auto sizes = in.integers(1, "split");
    if (!axis || !sizes || source.size() != result.size()) return std::nullopt;
    const auto parts = std::ssize(in.node.outputs);
    uint64_t offset = output * ((source[*axis] + parts - 1) / parts);
    if (!sizes->empty())
        offset = std::ranges::fold_left(*sizes | std::views::take(output), uint64_t{0}, std::plus());
    return mapPositions({&source, 1}, result, [&](Integers& position) {
        position[*axis] = static_cast<int64_t>(offset + position[*axis]);
        return 0;
    });
}

Origins transpose(const Operands& in, const Integers& source, const Integers& result) {
    Integers identity(source.size());
    std::ranges::iota(identity, 0);
    Integers order(std::from_range, in.node.integers("perm"));
    if (order.empty()) order.assign(identity.rbegin(), identity.rend());
    if (result.size() != source.size() || !std::ranges::is_permutation(order, identity)) return std::nullopt;
    return mapPositions({&source, 1}, result, [&](Integers& position) {
        const Integers permuted = position;
        for (size_t axis = 0; axis < order.size(); ++axis) position[order[axis]] = permuted[axis];
        return 0;
    });
}

}  // namespace

std::optional<std::vector<Origin>> traceMovement(const Operands& in, size_t output, const Fact& result) {
    const auto count = result.followedCount();
    if (!count || !in.node.isStandard() || !in.has(0) || !in.facts[0]->followedCount()) return std::nullopt;
    const Integers from = in.facts[0]->staticDims().value_or(Integers());
    const Integers to = result.staticDims().value_or(Integers());
    const std::string& op = in.node.op;
    if (op == "Concat") return concat(in, to);
    if (op == "Gather") return gather(in, from, to);
    if (op == "Slice") return slice(in, from, to);
    if (op == "Split") return split(in, output, from, to);
    if (op == "Transpose") return transpose(in, from, to);
    if (op == "Expand" || op == "Tile") return repeat(from, to);
    const bool keepsOrder =
        op == "Identity" || op == "Reshape" || op == "Squeeze" || op == "Unsqueeze" || op == "Flatten";
    return keepsOrder && in.facts[0]->followedCount() == count ? repeat({*count}, {*count}) : std::nullopt;
}

std::optional<std::vector<size_t>> traceBroadcast(const Fact& operand, const Fact& result) {
    if (!operand.followedCount() || !result.followedCount()) return std::nullopt;
    const Origins origins =
        repeat(operand.staticDims().value_or(Integers()), result.staticDims().value_or(Integers()));
    if (!origins) return std::nullopt;
    return *origins | std::views::transform(&Origin::element) | std::ranges::to<std::vector>();
}

}  // namespace scalpel
