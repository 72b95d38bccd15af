// Exporters reshape the channels into groups, normalise each as an instance, and reshape back.

#include <algorithm>

#include "core/edit/fuse/fuser.h"

namespace scalpel {
namespace {

bool isFilledWith(const Fuser& f, ValueRef value, int64_t number) {
    constexpr uint64_t kMostGroups = 1 << 16;
    const Fact& fact = f.at.fact(value);
    const auto isNumber = [&](const auto& element) { return element == number; };
    if (fact.fill) return fact.fill == number;
    if (fact.values) return std::ranges::all_of(*fact.values, isNumber);
    const auto stored = f.at.numbers(value, kMostGroups);
    return stored && std::ranges::all_of(*stored, isNumber);
}

bool goesByChannel(const Fuser& f, const Polynomial& operand, const Exprs& whole) {
    const auto tensor = operand.asMultiple();
    if (!tensor) return true;
    Exprs wanted(whole.size(), 1);
    wanted[1] = whole[1];
    const Exprs own = f.likelyDims(tensor->tensor);
    return own == wanted || own == Exprs(wanted.begin() + 1, wanted.end());
}

std::string asVector(Fuser& f, const Polynomial& operand, int64_t channels) {
    const auto tensor = operand.asMultiple();
    if (!tensor) return f.filled({channels}, operand.asConstant().value_or(0));
    const IndexedNode* spread = f.at.producer(tensor->tensor, {"Unsqueeze", "Reshape"});
    if (spread && f.math.rank(spread->input(0)) == 1) return f.at.name(spread->input(0));
    const TensorPtr stored = f.at.index().constant(tensor->tensor);
    if (stored && stored->isReadable())
        return f.at.builder().constant(withData(*stored, stored->element, {channels}, rawData(*stored)));
    return f.op("Reshape", {f.at.name(tensor->tensor), f.integers({channels})});
}

bool fuseAround(Fuser& f, const IndexedNode& back) {
    const IndexedNode* norm = f.at.producer(f.math.source(back.input(0)), {"InstanceNormalization"});
    const IndexedNode* split = norm ? f.at.producer(f.math.origin(norm->input(0)), {"Reshape"}) : nullptr;
    if (!split || !isFilledWith(f, norm->input(1), 1) || !isFilledWith(f, norm->input(2), 0)) return false;
    const ValueRef x = split->input(0);
    const ValueRef normal = back.output(0);
    const Exprs* dims = f.at.dims(x);
    const Exprs* grouped = f.at.dims(split->output(0));
    if (!dims || dims->size() < 3 || !grouped || grouped->size() < 3) return false;
    const int64_t channels = (*dims)[1].number().value_or(0);
    const int64_t groups = (*grouped)[1].number().value_or(0);
    if (channels < 1 || groups < 1 || channels % groups != 0) return false;
    if (grouped->front() != dims->front() || f.at.fact(normal).dims != *dims) return false;

    const auto affine =
        affineOf(f, f.math.read(f.math.root(), {normal}), Polynomial::of(normal), normal, normal);
    if (!affine || !f.math.resemblesRoot(x) || f.math.element(x) == ElementType::Double ||
        !goesByChannel(f, affine->scale, *dims) || !goesByChannel(f, affine->bias, *dims))
        return false;
    return f.replaceBy(
        "GroupNormalization",
        {f.at.name(x), asVector(f, affine->scale, channels), asVector(f, affine->bias, channels)},
        {realAttribute("epsilon", norm->node->real("epsilon", 1e-5F)), intAttribute("num_groups", groups)});
}

}  // namespace

bool fuseGroupNormalization(Fuser& f) {
    return std::ranges::any_of(f.feedingNodes({"Reshape"}),
                               [&](const IndexedNode* back) { return fuseAround(f, *back); });
}

}  // namespace scalpel
