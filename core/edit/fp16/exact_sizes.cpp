#include <algorithm>

#include "core/edit/fp16/plan.h"

// FP16 counts exactly only to 2048. So the arithmetic that leads to a size or an index stays FP32, back to
// the nearest layer, and so does the arithmetic that turns positions into angles.

namespace scalpel {
namespace {

bool setsSize(const Node& node, size_t slot) {
    return node.isOneOf({"Range", "ConstantOfShape"}) || (node.isOneOf({"Resize", "Upsample"}) && slot > 0) ||
           (node.is("OneHot") && slot < 2);
}

bool isIndexType(ElementType element) {
    return isInteger(element) && traits(element).bits >= 32;
}

// `passes` says whether to keep the maker of a value, and go on to what that reads.
void keepUpstream(PrecisionPlan& plan, std::vector<ValueRef> open, std::string_view reason,
                  const std::function<bool(ValueRef)>& passes) {
    std::vector<bool> isSeen(plan.index().values().size());
    while (!open.empty()) {
        const ValueRef value = open.back();
        open.pop_back();
        if (!plan.isFloat32(value) || isSeen[value] || !passes(value)) continue;
        isSeen[value] = true;
        const Unit* maker = plan.maker(value);
        if (!maker) continue;
        plan.keep(maker, reason);
        for (const Read& read : maker->reads) open.push_back(read.value);
    }
}

// The floats that come from whole numbers, running sums and constants alone.
std::vector<bool> findCounted(const PrecisionPlan& plan) {
    const ModelIndex& index = plan.index();
    std::vector<bool> isCounted(index.values().size());
    for (const Unit& unit : plan.units()) {
        const IndexedNode* entry = unit.node == kNone ? nullptr : &index.node(unit.node);
        const bool isSource =
            entry && (entry->node->isOneOf({"Range", "CumSum"}) ||
                      (entry->node->isOneOf({"Cast", "CastLike"}) && entry->input(0) != kNone &&
                       isIndexType(plan.shapes().fact(entry->input(0)).element)));
        const bool follows = !unit.reads.empty() && std::ranges::all_of(unit.reads, [&](const Read& read) {
            return isCounted[read.value] || index.constant(read.value);
        });
        for (const ValueRef result : unit.results) isCounted[result] = isSource || follows;
    }
    return isCounted;
}

}  // namespace

void keepSizesExact(PrecisionPlan& plan) {
    const ModelIndex& index = plan.index();
    const std::vector<bool> isCounted = findCounted(plan);
    std::vector<ValueRef> sizes;
    std::vector<ValueRef> angles;
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        const IndexedNode& entry = index.node(ref);
        if (entry.input(0) == kNone || entry.output(0) == kNone) continue;
        for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
            if (setsSize(*entry.node, slot)) sizes.push_back(entry.inputs[slot]);
        }
        if (entry.node->is("Range")) plan.keep(plan.unitOf(ref), "it counts");
        if (entry.node->isOneOf({"Cast", "CastLike"}) &&
            isIndexType(plan.shapes().fact(entry.output(0)).element))
            sizes.push_back(entry.input(0));
        if (entry.node->isOneOf({"Sin", "Cos"}) && isCounted[entry.input(0)])
            angles.push_back(entry.output(0));
    }
    keepUpstream(plan, sizes, "its values lead to a size or an index", [&](ValueRef value) {
        const NodeRef producer = index.value(value).producer;
        const Node* node = producer == kNone ? nullptr : index.node(producer).node;
        return !node || isCounted[value] || !(isLayer(*node) || node->op.ends_with("Normalization"));
    });
    keepUpstream(plan, angles, "it computes an angle that keeps growing",
                 [&](ValueRef value) { return isCounted[value]; });
}

}  // namespace scalpel
