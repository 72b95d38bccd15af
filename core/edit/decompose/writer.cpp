#include "core/edit/decompose/writer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/opset/operands.h"

namespace scalpel::opset {
namespace {

constexpr int64_t kMostConstantPositions = 1 << 20;

}  // namespace

int64_t Writer::rank(const std::string& tensor) const {
    const std::optional<Exprs>& dims = site.fact(tensor).dims;
    if (!dims) fail("the rank of {} is needed, and is not known", quote(tensor));
    return std::ssize(*dims);
}

std::optional<Expr> Writer::dim(const std::string& tensor, int64_t axis) const {
    const Fact& fact = site.fact(tensor);
    if (!fact.dims || fact.isAssumed) return std::nullopt;
    return (*fact.dims)[positiveAxis(axis, std::ssize(*fact.dims))];
}

std::optional<int64_t> Writer::knownSize(const std::string& tensor, int64_t axis) const {
    return dim(tensor, axis).and_then(&Expr::number);
}

int64_t Writer::requireSize(const std::string& tensor, int64_t axis, std::string_view meaning) const {
    if (const auto known = knownSize(tensor, axis)) return *known;
    const bool restsOnDefault = site.fact(tensor).isAssumed;
    fail("the {} of {} is needed, and is not {}", meaning, quote(tensor),
         restsOnDefault ? "certain" : "known");
}

int64_t Writer::requireCount(std::string_view attribute) const {
    const int64_t count = site.integer(attribute, 0);
    if (count < 1 || count > kMostConstantPositions)
        fail("its attribute {} is not a count", quote(attribute));
    return count;
}

std::string Writer::op(const std::string& op, Names inputs, Attributes attributes) {
    std::string result = site.add(op, std::move(inputs), std::move(attributes));
    // Arithmetic on known sizes leaves no nodes.
    const Fact& fact = site.fact(result);
    const auto dims = fact.staticDims();
    const auto values = fact.element == ElementType::Int64 ? site.values(result) : std::nullopt;
    return dims && values ? site.constant(makeTensor(fact.element, *dims, *values), "size") : result;
}

Names Writer::opWithResults(const std::string& op, Names inputs, Attributes attributes, size_t count) {
    Names results;
    while (results.size() < count) results.push_back(site.freshName(op));
    while (inputs.back().empty()) inputs.pop_back();
    site.addNode({op, std::move(inputs), results, std::move(attributes)},
                 std::max(kWritingOpset, firstOpsetWith(op)));
    return results;
}

std::string Writer::number(Number value, const std::string& like) {
    const ElementType known = site.fact(like).element;
    if (known != ElementType::Undefined) return scalar(site, known, value, "constant");
    return castLike(scalar(site, ElementType::Float, value, "constant"), like);
}

std::string Writer::lowest(const std::string& like) {
    const ElementType known = site.fact(like).element;
    return number(lowestValue(known == ElementType::Undefined ? ElementType::Float : known), like);
}

std::string Writer::integers(const Integers& values) {
    return site.int64s(values, "constant");
}

std::string Writer::cast(const std::string& tensor, ElementType element) {
    return site.fact(tensor).element == element ? tensor : op("Cast", {tensor}, {castTo(element)});
}

std::string Writer::castLike(const std::string& tensor, const std::string& like) {
    const ElementType known = site.fact(like).element;
    return known == ElementType::Undefined ? op("CastLike", {tensor, like}) : cast(tensor, known);
}

std::string Writer::times(const std::string& tensor, Number factor) {
    if (factor == 1) return tensor;
    if (isInteger(site.fact(tensor).element) && factor != std::trunc(factor))
        fail("it multiplies whole numbers by a fraction");
    return op("Mul", {tensor, number(factor, tensor)});
}

std::string Writer::plus(const std::string& tensor, const std::string& optional) {
    return optional.empty() ? tensor : op("Add", {tensor, optional});
}

std::string Writer::size(const std::string& tensor, int64_t axis) {
    if (const auto known = knownSize(tensor, axis)) return integers({*known});
    const int64_t position = site.fact(tensor).dims ? positiveAxis(axis, rank(tensor)) : axis;
    return gather(op("Shape", {tensor}), integers({position}));
}

std::string Writer::shape(const std::string& tensor) {
    return op("Shape", {tensor});
}

std::string Writer::positions(const std::string& size) {
    const auto known = site.values(size);
    if (known && known->front() <= kMostConstantPositions) {
        Integers all(static_cast<size_t>(known->front()));
        std::ranges::iota(all, 0);
        return site.int64s(all, "positions");
    }
    return op("Range", {scalar(site, ElementType::Int64, 0, "start"), op("Squeeze", {size, integers({0})}),
                        scalar(site, ElementType::Int64, 1, "step")});
}

std::string Writer::concat(Names parts, int64_t axis) {
    return op("Concat", std::move(parts), {intAttribute("axis", axis)});
}

std::string Writer::reshape(const std::string& tensor, const Integers& target) {
    return op("Reshape", {tensor, integers(target)});
}

// With one open dimension, -1 stands for it, and no Shape is needed.
std::string Writer::reshapeLike(const std::string& tensor, const std::string& like) {
    Integers target;
    for (int64_t axis = 0; site.fact(like).dims && axis < rank(like); ++axis) {
        const bool isCopied = axis == 0 && dim(like, 0) && dim(like, 0) == dim(tensor, 0);
        target.push_back(knownSize(like, axis).value_or(isCopied ? 0 : -1));
    }
    const bool isExpressible = site.fact(like).dims && std::ranges::count(target, -1) <= 1;
    return isExpressible ? reshape(tensor, target) : op("Reshape", {tensor, shape(like)});
}

std::string Writer::transpose(const std::string& tensor, const Integers& order) {
    return std::ranges::is_sorted(order) ? tensor : op("Transpose", {tensor}, {intsAttribute("perm", order)});
}

std::string Writer::swapLastAxes(const std::string& tensor) {
    Integers order(rank(tensor));
    std::ranges::iota(order, 0);
    if (order.size() >= 2) std::swap(order[order.size() - 2], order.back());
    return transpose(tensor, order);
}

std::string Writer::unsqueeze(const std::string& tensor, const Integers& axes) {
    return axes.empty() ? tensor : op("Unsqueeze", {tensor, integers(axes)});
}

std::string Writer::slice(const std::string& tensor, int64_t axis, int64_t start, int64_t end, int64_t step) {
    Names operands = {tensor, integers({start}), integers({end}), integers({axis})};
    if (step != 1) operands.push_back(integers({step}));
    return op("Slice", std::move(operands));
}

std::string Writer::gather(const std::string& tensor, const std::string& indices, int64_t axis) {
    return op("Gather", {tensor, indices}, {intAttribute("axis", axis)});
}

void Writer::refuseInputs(std::initializer_list<std::pair<size_t, std::string_view>> slotsAndNames) const {
    for (const auto& [slot, name] : slotsAndNames) {
        if (site.has(slot)) fail("its input {} is not supported", quote(name));
    }
}

}  // namespace scalpel::opset
