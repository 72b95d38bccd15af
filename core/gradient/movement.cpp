#include <algorithm>

#include "core/gradient/backward.h"

// Operators that only move elements about.

namespace scalpel {
namespace {

void reshape(Backward& b) {
    b.give(0, b.reshape(b.gradient(), b.dims(0)));
}

void transpose(Backward& b) {
    const std::span<const int64_t> order = b.node().integers("perm");
    Integers inverse = axesBetween(0, std::ssize(b.dims(0)));
    std::ranges::reverse(inverse);
    for (size_t axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = static_cast<int64_t>(axis);
    b.give(0, b.transpose(b.gradient(), inverse));
}

void concat(Backward& b) {
    const int64_t axis = b.axis(0);
    int64_t start = 0;
    for (size_t slot = 0; b.has(slot); ++slot) {
        const int64_t end = start + b.dims(slot)[axis];
        if (b.wants(slot))
            b.give(slot, b.op("Slice", {b.gradient(), b.list({start}), b.list({end}), b.list({axis})}));
        start = end;
    }
}

void split(Backward& b) {
    std::vector<Term> parts;
    parts.reserve(b.node().outputs.size());
    for (size_t slot = 0; slot < b.node().outputs.size(); ++slot) parts.push_back(b.gradient(slot));
    b.give(0, b.op("Concat", parts, {intAttribute("axis", b.axis(0))}));
}

// Unlike the general rule below, this needs no second table as large as an embedding.
void gather(Backward& b) {
    const std::span<const int64_t> dims = b.dims(0);
    const int64_t axis = b.axis(0);
    const Integers taken = {product(dims.first(axis)), product(b.dims(1)), product(dims.subspan(axis + 1))};
    const Term positions = b.op("Expand", {b.reshape(b.input(1), {1, taken[1], 1}), b.list(taken)});
    const Term sums =
        b.op("ScatterElements",
             {b.filled(0, {taken[0], dims[axis], taken[2]}), positions, b.reshape(b.gradient(), taken)},
             {intAttribute("axis", 1), textAttribute("reduction", "add")});
    b.give(0, b.reshape(sums, b.dims(0)));
}

// Applied to the numbers 1, 2, 3…, the operator itself tells where each element came from. Padding is number
// 0, and its share of the gradient is returned.
Term giveBack(Backward& b, std::vector<Term> operands, std::vector<Attribute> attributes) {
    const int64_t count = product(b.dims(0));
    const auto exact = [&](int64_t value) {
        return b.constant(makeTensor(ElementType::Double, {}, std::array{Number(value)}));
    };
    operands.insert(operands.begin(),
                    b.reshape(b.op("Range", {exact(1), exact(count + 1), exact(1)}), b.dims(0)));
    const Term origins = b.cast(b.op(b.node().op, operands, std::move(attributes)), ElementType::Int64);
    const Term sums = b.scatter(b.gradient(), origins, count + 1);
    b.give(0, b.reshape(b.op("Slice", {sums, b.list({1}), b.list({count + 1})}), b.dims(0)));
    return b.op("Slice", {sums, b.list({0}), b.list({1})});
}

void move(Backward& b) {
    std::vector<Term> operands;
    for (size_t slot = 1; slot < b.node().inputs.size(); ++slot)
        operands.push_back(b.has(slot) ? b.input(slot) : Term());
    giveBack(b, operands, b.node().attributes);
}

void slice(Backward& b) {
    if (b.has(1)) return move(b);
    const Integers axes = b.integers(3, "axes");
    giveBack(b,
             {b.list(b.integers(1, "starts")), b.list(b.integers(2, "ends")),
              axes.empty() ? Term() : b.list(axes)},
             {});
}

void pad(Backward& b) {
    const Term padding = giveBack(b, {b.list(b.integers(1, "pads")), Term(), b.has(3) ? b.input(3) : Term()},
                                  {textAttribute("mode", std::string(b.node().text("mode", "constant")))});
    if (b.wants(2)) b.give(2, b.reshape(padding, b.dims(2)));
}

}  // namespace

GradientRules movementRules() {
    return {{"Concat", concat},
            {"DepthToSpace", move},
            {"Expand", [](Backward& b) { b.giveBroadcast(0, b.gradient(), b.outputDims()); }},
            {"Flatten", reshape},
            {"Gather", gather},
            {"GatherElements", move},
            {"GatherND", move},
            {"Pad", pad},
            {"Reshape", reshape},
            {"Slice", slice},
            {"SpaceToDepth", move},
            {"Split", split},
            {"Squeeze", reshape},
            {"Tile", move},
            {"Transpose", transpose},
            {"Trilu", move},
            {"Unsqueeze", reshape}};
}

}  // namespace scalpel
