// SpaceToDepth puts the cells of a block first, row by row, and the channels second. PyTorch's
// pixel_unshuffle and YOLO's Focus have other orders, which a Gather of the channels restores.

#include <algorithm>
#include <cmath>

#include "core/edit/fuse/slices.h"

namespace scalpel {
namespace {

constexpr int64_t kMostChannels = 1 << 16;

// `sources` has, for each channel of the result, the one of SpaceToDepth.
bool replaceByBlocks(Fuser& f, ValueRef x, int64_t block, const Integers& sources) {
    const std::vector<Attribute> attributes = {intAttribute("blocksize", block)};
    if (std::ranges::is_sorted(sources)) return f.replaceBy("SpaceToDepth", {f.at.name(x)}, attributes);
    const std::string blocks = f.fused("SpaceToDepth", {f.at.name(x)}, attributes);
    return f.at.replaceResultsBy({f.op("Gather", {blocks, f.integers(sources)}, {intAttribute("axis", 1)})});
}

std::optional<int64_t> channelsOf(const Fuser& f, ValueRef x, int64_t block) {
    const std::optional<int64_t> channels = f.at.dims(x)->at(1).number();
    return channels && *channels <= kMostChannels / (block * block) ? channels : std::nullopt;
}

// The value, and those that it is a mere reshaping of.
std::vector<ValueRef> viewsOf(const Fuser& f, ValueRef value) {
    std::vector<ValueRef> views = {value};
    while (const IndexedNode* view = f.at.producer(views.back(), {"Reshape", "Squeeze", "Unsqueeze"}))
        views.push_back(view->input(0));
    return views;
}

bool fuseTransposed(Fuser& f) {
    const IndexedNode* transpose = f.at.producer(viewsOf(f, f.math.root()).back(), {"Transpose"});
    const Exprs* cells = transpose ? f.at.dims(transpose->input(0)) : nullptr;
    if (!cells || cells->size() != 6) return false;
    const std::span<const int64_t> order = transpose->node->integers("perm");
    const bool hasCellsFirst = std::ranges::equal(order, Integers{0, 3, 5, 1, 2, 4});
    const int64_t block = (*cells)[3].number().value_or(0);
    if (block < 2 || block > kMostChannels || (*cells)[5] != block ||
        (!hasCellsFirst && !std::ranges::equal(order, Integers{0, 1, 3, 5, 2, 4})))
        return false;
    const Exprs packed = {(*cells)[0], (*cells)[1] * (block * block), (*cells)[2], (*cells)[4]};
    const auto isImage = [&](ValueRef view) {
        const Exprs* dims = f.at.dims(view);
        const auto splits = [&](size_t axis, const Expr& blocks) {
            return (*dims)[axis] == blocks * block || floorDivide((*dims)[axis], block) == blocks;
        };
        return dims && dims->size() == 4 && (*dims)[0] == (*cells)[0] && (*dims)[1] == (*cells)[1] &&
               splits(2, (*cells)[2]) && splits(3, (*cells)[4]);
    };
    const std::vector<ValueRef> views = viewsOf(f, transpose->input(0));
    const auto image = std::ranges::find_if(views, isImage);
    if (image == views.end() || f.at.fact(f.math.root()).dims != packed) return false;
    if (hasCellsFirst) return replaceByBlocks(f, *image, block, {});

    const std::optional<int64_t> channels = channelsOf(f, *image, block);
    if (!channels) return false;
    Integers sources;
    for (int64_t channel = 0; channel < *channels; ++channel) {
        for (int64_t cell = 0; cell < block * block; ++cell) sources.push_back(cell * *channels + channel);
    }
    return replaceByBlocks(f, *image, block, sources);
}

bool fuseSliced(Fuser& f) {
    const std::span<const ValueRef> parts = f.at.entry().inputs;
    const auto block = static_cast<int64_t>(std::sqrt(parts.size()));
    const int64_t axis = f.at.node().integer("axis", 0);
    if (block < 2 || block * block != std::ssize(parts) || (axis != 1 && axis != -3)) return false;
    const ValueRef x = slicingOf(f, parts.front()).whole;
    if (!f.at.dims(x) || f.at.dims(x)->size() != 4) return false;
    Integers cells;
    for (const ValueRef part : parts) {
        const Slicing slicing = slicingOf(f, part);
        const auto takesOneOfEachBlock = [&](const auto& entry) {
            const AxisRange& range = entry.second;
            return entry.first >= 2 && range.step == block && range.start < block && !range.end;
        };
        if (slicing.whole != x || slicing.ranges.size() != 2 ||
            !std::ranges::all_of(slicing.ranges, takesOneOfEachBlock))
            return false;
        cells.push_back(slicing.ranges.at(2).start * block + slicing.ranges.at(3).start);
    }
    if (std::set(cells.begin(), cells.end()).size() != cells.size()) return false;
    if (std::ranges::is_sorted(cells)) return replaceByBlocks(f, x, block, {});

    const std::optional<int64_t> channels = channelsOf(f, x, block);
    if (!channels) return false;
    Integers sources;
    for (const int64_t cell : cells) {
        for (int64_t channel = 0; channel < *channels; ++channel)
            sources.push_back(cell * *channels + channel);
    }
    return replaceByBlocks(f, x, block, sources);
}

}  // namespace

// ONNX Runtime has it for few other types.
bool fuseSpaceToDepth(Fuser& f) {
    if (!isFloat(f.math.element(f.math.root()))) return false;
    if (f.at.node().is("Concat")) return fuseSliced(f);
    return f.at.node().isOneOf({"Reshape", "Squeeze"}) && fuseTransposed(f);
}

}  // namespace scalpel
