#include <algorithm>

#include "core/edit/simplify/rules.h"

namespace scalpel {

namespace {

const std::initializer_list<std::string_view> kCandidates = {"Reshape", "Flatten", "Squeeze", "Unsqueeze",
                                                             "Transpose"};

// A Transpose does, if it moves only dimensions of 1.
bool keepsOrder(const Rewriter& at, const IndexedNode& entry) {
    if (!entry.node->is("Transpose")) return entry.node->isOneOf(kCandidates);
    const Exprs* dims = at.dims(entry.input(0));
    if (!dims || !entry.node->attribute("perm")) return false;
    Integers order(std::from_range, entry.node->integers("perm"));
    std::erase_if(order,
                  [&](int64_t axis) { return axis >= 0 && axis < std::ssize(*dims) && (*dims)[axis] == 1; });
    return std::ranges::is_sorted(order);
}

}  // namespace

// Operators that only change dimensions, one after the other, are one Reshape or nothing.
bool mergeReshapes(Rewriter& at) {
    const IndexedNode& entry = at.entry();
    const IndexedNode* first = keepsOrder(at, entry) ? at.producer(entry.input(0), kCandidates) : nullptr;
    if (!first || !keepsOrder(at, *first)) return false;
    const ValueRef source = first->input(0);
    if (at.dims(source) && at.fact(source).dims == at.fact(entry.output(0)).dims) return at.replaceBy(source);
    if (!at.soleProducer(entry.input(0), kCandidates)) return false;

    Node merged = at.node();
    merged.inputs[0] = at.name(source);
    const auto given = at.node().is("Reshape") ? at.fact(entry.input(1)).staticValues() : std::nullopt;
    const bool copiesNoDimension =
        (given && !std::ranges::contains(*given, 0)) || at.node().integer("allowzero", 0) != 0;
    if (copiesNoDimension) return at.replaceBy(merged);
    const auto target = constantTarget(at, source);
    if (!target) return false;
    merged.op = "Reshape";
    merged.attributes.clear();
    merged.inputs = {at.name(source), at.builder().int64s(*target, "shape")};
    return at.replaceBy(merged);
}

}  // namespace scalpel
