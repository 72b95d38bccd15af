// A rotation turns the two halves of each head, x1 and x2, into x1·cos - x2·sin and x1·sin + x2·cos. Llama
// writes that as x·cos + Concat(-x2, x1)·sin, with angles that stand twice.

#include <algorithm>

#include "core/edit/fuse/slices.h"

namespace scalpel {
namespace {

struct Rotation {
    ValueRef x = kNone;
    ValueRef cos = kNone;
    ValueRef sin = kNone;
};

std::optional<int64_t> widthOf(const Fuser& f, ValueRef value) {
    const Exprs* dims = f.at.dims(value);
    return dims && !dims->empty() ? dims->back().number() : std::nullopt;
}

// The tensor whose halves these are, or kNone.
ValueRef wholeOf(const Fuser& f, ValueRef first, ValueRef second) {
    const Slicing low = slicingOf(f, first);
    const Slicing high = slicingOf(f, second);
    const int64_t width = widthOf(f, low.whole).value_or(0);
    const int64_t last = f.math.rank(low.whole).value_or(0) - 1;
    const auto takes = [&](const Slicing& half, int64_t start, std::optional<int64_t> end) {
        const auto range = half.ranges.find(last);
        return half.ranges.size() == 1 && range != half.ranges.end() && range->second.start == start &&
               range->second.end == end && range->second.step == 1;
    };
    const bool areHalves = low.whole == high.whole && width > 0 && width % 2 == 0 &&
                           takes(low, 0, width / 2) && takes(high, width / 2, std::nullopt);
    return areHalves ? f.math.origin(low.whole) : kNone;
}

bool joinsTwoOnLastAxis(const Fuser& f, const IndexedNode& concat) {
    return concat.node->is("Concat") && concat.inputs.size() == 2 && concat.input(1) != kNone &&
           f.isLastAxis(concat.output(0), concat.node->integer("axis", 0));
}

bool repeatsInEachRow(const Tensor& table) {
    constexpr uint64_t kLargestTable = 256 << 20;
    if (!table.isReadable() || !table.data || rawSize(table).value_or(UINT64_MAX) > kLargestTable)
        return false;
    const std::string bytes = rawData(table)->bytes();
    const size_t half = table.dims.back() / 2 * traits(table.element).bits / 8;
    for (size_t row = 0; half > 0 && row + 2 * half <= bytes.size(); row += 2 * half) {
        if (bytes.compare(row, half, bytes, row + half, half) != 0) return false;
    }
    return half > 0;
}

// The input whose rows the node hands on, whole or changed element by element. Otherwise kNone.
ValueRef sourceOfRows(const Fuser& f, const IndexedNode& entry) {
    const Node& node = *entry.node;
    const ValueRef input = entry.input(0);
    if (node.isOneOf({"Mul", "Div"})) {
        if (f.math.scalar(entry.input(1))) return input;
        return f.math.scalar(input) ? entry.input(1) : kNone;
    }
    const int64_t last = f.math.rank(input).value_or(0) - 1;
    const std::span<const int64_t> order = node.integers("perm");
    const auto steps = node.is("Slice") ? f.at.integers(entry, 4, "steps") : std::nullopt;
    const bool keepsRows =
        node.isOneOf({"Cos", "Sin", "Cast", "Identity", "Unsqueeze", "Squeeze", "Reshape", "Expand"}) ||
        (node.is("Gather") && !f.isLastAxis(input, node.integer("axis", 0))) ||
        (node.is("Transpose") && !order.empty() && order.back() == last) ||
        (steps && std::ranges::all_of(*steps, [](int64_t step) { return step > 0; }));
    return keepsRows ? input : kNone;
}

bool hasEqualHalves(const Fuser& f, ValueRef angles, int64_t width) {
    while (angles != kNone && widthOf(f, angles) == width) {
        if (const TensorPtr table = f.at.index().constant(angles)) return repeatsInEachRow(*table);
        const IndexedNode* entry = f.at.producer(angles);
        if (!entry) return false;
        if (joinsTwoOnLastAxis(f, *entry)) return entry->input(0) == entry->input(1);
        angles = sourceOfRows(f, *entry);
    }
    return false;
}

// The one tensor that multiplies `variable`, times `sign`. Otherwise kNone.
ValueRef factorOf(const Polynomial& sum, ValueRef variable, Number sign) {
    const auto factor =
        (sum.termsWith(variable) * Polynomial::of(variable).power(-1).value_or(0)).asMultiple();
    return sum.termCount() == 2 && factor && factor->factor == sign ? factor->tensor : kNone;
}

std::optional<Rotation> findFullWidthForm(Fuser& f) {
    for (const IndexedNode* swapped : f.feedingNodes({"Concat"})) {
        if (!joinsTwoOnLastAxis(f, *swapped)) continue;
        for (const ValueRef second : f.math.feeders(swapped->input(0))) {
            const ValueRef x = wholeOf(f, swapped->input(1), second);
            if (x == kNone ||
                !f.math.isNear(f.math.read(swapped->input(0), {second}), Polynomial::of(second) * -1))
                continue;
            const Polynomial root = f.math.read(f.math.root(), {x, swapped->output(0)});
            const Rotation rotation{x, factorOf(root, x, 1), factorOf(root, swapped->output(0), 1)};
            if (rotation.cos == kNone || rotation.sin == kNone) continue;
            const int64_t width = widthOf(f, x).value_or(0);
            if (hasEqualHalves(f, rotation.cos, width) && hasEqualHalves(f, rotation.sin, width))
                return rotation;
            f.leave(*swapped, "RotaryEmbedding needs angles whose two halves are known to be equal");
        }
    }
    return std::nullopt;
}

std::optional<Rotation> findHalfWidthForm(Fuser& f) {
    if (!joinsTwoOnLastAxis(f, f.at.entry())) return std::nullopt;
    std::vector<ValueRef> halves = f.math.feeders(f.at.entry().input(0));
    std::erase_if(halves, [&](ValueRef value) { return !f.at.producer(value, {"Slice", "Split"}); });
    for (const ValueRef first : halves) {
        for (const ValueRef second : halves) {
            const ValueRef x = wholeOf(f, first, second);
            if (x == kNone) continue;
            const Polynomial real = f.math.read(f.at.entry().input(0), {first, second});
            const Polynomial imaginary = f.math.read(f.at.entry().input(1), {first, second});
            const Rotation rotation{x, factorOf(real, first, 1), factorOf(real, second, -1)};
            const auto isHalfWide = [&](ValueRef angles) { return widthOf(f, angles) == widthOf(f, first); };
            if (isHalfWide(rotation.cos) && isHalfWide(rotation.sin) &&
                factorOf(imaginary, first, 1) == rotation.sin &&
                factorOf(imaginary, second, 1) == rotation.cos)
                return rotation;
        }
    }
    return std::nullopt;
}

// As the angles broadcast against x.
Exprs alignedDims(const Fuser& f, ValueRef angles, int64_t rank) {
    Exprs dims = f.likelyDims(angles);
    dims.insert(dims.begin(), std::max<int64_t>(rank - std::ssize(dims), 0), 1);
    return dims;
}

// The operator takes [batch, position, half of the channels], and does not broadcast.
std::string asCache(Fuser& f, ValueRef angles, ValueRef x, std::optional<int64_t> headAxis) {
    const int64_t half = widthOf(f, x).value_or(0) / 2;
    const Exprs whole = f.likelyDims(x);
    const int64_t missing = std::ssize(whole) - f.math.rank(angles).value_or(0);
    std::string cache = f.at.name(angles);
    if (widthOf(f, angles) != half)
        cache = f.op("Slice", {cache, f.integers({0}), f.integers({half}), f.integers({-1})});
    int64_t rank = std::ssize(whole) - missing;
    if (headAxis && *headAxis >= missing) {
        cache = f.op("Squeeze", {cache, f.integers({*headAxis - missing})});
        --rank;
    }
    const int64_t positionAxis = headAxis == 1 ? 2 : 1;
    const Exprs own = alignedDims(f, angles, std::ssize(whole));
    if (rank == 3 && own[0] == whole[0] && own[positionAxis] == whole[positionAxis]) return cache;
    const std::string target = f.shape({{x, 0}, {x, positionAxis}}, {half});
    return f.op("Expand", {cache, target});
}

bool replaceByRotation(Fuser& f, const Rotation& rotation) {
    const ValueRef x = rotation.x;
    const Exprs whole = f.likelyDims(x);
    const Exprs cos = alignedDims(f, rotation.cos, std::ssize(whole));
    const Exprs sin = alignedDims(f, rotation.sin, std::ssize(whole));
    const ElementType element = f.math.element(x);
    if (!f.math.resemblesRoot(x) || (whole.size() != 3 && whole.size() != 4) ||
        element == ElementType::Double || f.math.element(rotation.cos) != element ||
        f.math.element(rotation.sin) != element || f.isWidened(x, f.math.root()))
        return false;
    const auto isShared = [&](size_t axis) { return whole.size() == 4 && cos[axis] == 1 && sin[axis] == 1; };
    const auto operands = [&](const std::string& input, std::optional<int64_t> headAxis) {
        return StringList{input, asCache(f, rotation.cos, x, headAxis),
                          asCache(f, rotation.sin, x, headAxis)};
    };
    if (whole.size() == 3)
        return f.replaceBy("RotaryEmbedding", operands(f.at.name(x), {}), {intAttribute("num_heads", 1)});
    if (isShared(1)) return f.replaceBy("RotaryEmbedding", operands(f.at.name(x), 1));

    const int64_t heads = whole[2].number().value_or(0);
    const int64_t width = widthOf(f, x).value_or(0);
    if (!isShared(2) || heads < 1) return false;
    const std::string tokens = f.op("Reshape", {f.at.name(x), f.integers({0, 0, heads * width})});
    const std::string turned =
        f.fused("RotaryEmbedding", operands(tokens, 2), {intAttribute("num_heads", heads)});
    return f.at.replaceResultsBy({f.op("Reshape", {turned, f.integers({0, 0, heads, width})})});
}

}  // namespace

bool fuseRotaryEmbedding(Fuser& f) {
    const auto rotation = f.at.node().is("Concat") ? findHalfWidthForm(f) : findFullWidthForm(f);
    return rotation && replaceByRotation(f, *rotation);
}

}  // namespace scalpel
