// Operators that move or mask elements, or say where to take them from.

#include "core/edit/decompose/decompositions.h"

namespace scalpel::opset {
namespace {

// A product with the mask would turn an infinity into NaN, and masks are often infinite.
Names trilu(Writer& w) {
    const std::string x = w.site.input(0);
    const std::string rows = w.unsqueeze(w.positions(w.size(x, -2)), {1});
    const std::string diagonal = w.plus(rows, w.site.input(1));
    const std::string columns = w.positions(w.size(x, -1));
    const bool isUpper = w.site.integer("upper", 1) != 0;
    const std::string isDropped = w.op(isUpper ? "Less" : "Greater", {columns, diagonal});
    if (w.element() == ElementType::Bool) return {w.op("And", {x, w.op("Not", {isDropped})})};
    return {w.op("Where", {isDropped, w.number(0, x), x})};
}

// The axes that are indexed become one, and each index a single number.
Names gatherNd(Writer& w) {
    if (w.site.integer("batch_dims", 0) != 0) fail("it has batch_dims");
    const std::string data = w.site.input(0);
    const std::string indices = w.site.input(1);
    const int64_t indexed = w.requireSize(indices, -1, "length of an index");
    if (indexed < 1 || indexed > w.rank(data)) fail("its indices do not fit its data");
    std::string place;
    for (int64_t axis = 0; axis < indexed; ++axis) {
        const std::string size = w.op("Squeeze", {w.size(data, axis), w.integers({0})});
        const std::string along = w.op("Mod", {w.gather(indices, w.number(axis, indices), -1), size});
        place = axis == 0 ? along : w.op("Add", {w.op("Mul", {place, size}), along});
    }
    if (indexed == w.rank(data)) return {w.gather(w.reshape(data, {-1}), place)};
    const std::string rows = w.gather(w.op("Flatten", {data}, {intAttribute("axis", indexed)}), place);
    if (indexed + 1 == w.rank(data)) return {rows};
    Names sizes = {w.integers(Integers(w.rank(indices) - 1, 0))};
    for (int64_t axis = indexed; axis < w.rank(data); ++axis) {
        if (w.knownSize(data, axis) == 0) fail("its data is empty");
        sizes.push_back(w.size(data, axis));
    }
    return {w.op("Reshape", {rows, w.concat(sizes, 0)})};
}

// Where a size is open, strided slices need no Shape.
Names spaceToDepth(Writer& w) {
    const int64_t block = w.requireCount("blocksize");
    const std::string x = w.site.input(0);
    const auto channels = w.knownSize(x, 1);
    const auto height = w.knownSize(x, 2);
    const auto width = w.knownSize(x, 3);
    if (channels && height && width) {
        const std::string cells = w.reshape(x, {0, 0, *height / block, block, *width / block, block});
        const Integers target = {0, *channels * block * block, *height / block, *width / block};
        return {w.reshape(w.transpose(cells, {0, 3, 5, 1, 2, 4}), target)};
    }
    constexpr int64_t kLargestSlicedBlock = 64;
    if (block > kLargestSlicedBlock) fail("its blocks are too large to slice, and its sizes are not known");
    Names parts;
    for (int64_t row = 0; row < block; ++row) {
        const std::string rows = w.slice(x, 2, row, INT64_MAX, block);
        for (int64_t column = 0; column < block; ++column)
            parts.push_back(w.slice(rows, 3, column, INT64_MAX, block));
    }
    return {w.concat(parts, 1)};
}

// From -1 to 1: the outer corners of the image, or with align_corners the middles of its outer pixels.
std::string coordinates(Writer& w, const std::string& size) {
    const std::string theta = w.site.input(0);
    const std::string one = w.number(1, theta);
    const std::string length = w.castLike(size, theta);
    std::string doubled = w.times(w.castLike(w.positions(size), theta), 2);
    const bool alignsCorners = w.site.integer("align_corners", 0) != 0;
    if (!alignsCorners) doubled = w.op("Add", {doubled, one});
    const std::string span = alignsCorners ? w.op("Max", {w.op("Sub", {length, one}), one}) : length;
    return w.op("Sub", {w.op("Div", {doubled, span}), one});
}

// ONNX's own function does not pass its checker once its sizes are constants.
Names affineGrid(Writer& w) {
    const std::string theta = w.site.input(0);
    const int64_t rank = w.requireSize(theta, 1, "number of rows");
    if (rank != 2 && rank != 3) fail("its matrices must have 2 or 3 rows");
    const auto column = [&](int64_t position) {
        Integers target(rank + 2, 1);
        target.front() = 0;
        target.back() = rank;
        return w.reshape(w.slice(theta, 2, position, position + 1), target);
    };
    std::string grid = column(rank);
    // The first column goes with the last axis.
    for (int64_t position = 0; position < rank; ++position) {
        const std::string size = w.gather(w.site.input(1), w.integers({rank + 1 - position}));
        Integers along(position + 2, 1);
        along.front() = -1;
        grid = w.op("Add", {grid, w.op("Mul", {column(position), w.reshape(coordinates(w, size), along)})});
    }
    return {grid};
}

}  // namespace

std::vector<Decomposition> movementDecompositions() {
    return {
        {"AffineGrid", affineGrid}, {"GatherND", gatherNd}, {"SpaceToDepth", spaceToDepth}, {"Trilu", trilu}};
}

}  // namespace scalpel::opset
