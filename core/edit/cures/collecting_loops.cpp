#include <numeric>

#include "core/edit/cures/repeating_loop.h"
#include "core/edit/cures/sequences.h"
#include "core/rewrite/splice.h"

namespace scalpel {
namespace {

// A Loop's inputs start with its trip count and condition, and its body's results with the condition.
constexpr size_t kFirstCarriedInput = 2;
constexpr size_t kFirstCarriedResult = 1;

// A carried sequence that starts empty, grows by one tensor in each round, and is then joined.
struct Collection {
    NodeRef loop = kNone;
    ScopeRef body = kNone;
    size_t slot = 0;  // Among the carried values.
    NodeRef insert = kNone;
    ValueRef piece = kNone;
};

std::optional<Collection> findCollection(const ModelIndex& index, NodeRef join) {
    const ValueRef collected = index.node(join).input(0);
    const NodeRef ref = collected == kNone ? kNone : index.value(collected).producer;
    if (ref == kNone || !index.node(ref).node->is("Loop") ||
        index.node(ref).scope != index.node(join).scope || index.value(collected).uses.size() != 1 ||
        index.value(collected).isOutput)
        return std::nullopt;
    const IndexedNode& loop = index.node(ref);
    const size_t slot = std::ranges::find(loop.outputs, collected) - loop.outputs.begin();
    const ScopeRef scope = index.body(ref, "body");
    const ValueRef start = loop.input(kFirstCarriedInput + slot);
    if (scope == kNone || start == kNone || index.value(start).producer == kNone ||
        !index.node(index.value(start).producer).node->is("SequenceEmpty"))
        return std::nullopt;
    const Scope& body = index.scope(scope);
    if (body.inputs.size() != loop.inputs.size() ||
        body.outputs.size() != loop.outputs.size() + kFirstCarriedResult)
        return std::nullopt;
    const ValueRef grown = body.outputs[kFirstCarriedResult + slot];
    const IndexedNode* insert = madeBy(index, grown, "SequenceInsert");
    if (!insert || insert->input(0) != body.inputs[kFirstCarriedInput + slot] || insert->input(1) == kNone ||
        insert->input(2) != kNone)
        return std::nullopt;
    const Value& earlier = index.value(insert->input(0));
    const bool isPrivate = earlier.uses.size() == 1 && !earlier.isOutput && index.value(grown).uses.empty() &&
                           std::ranges::count(body.outputs, grown) == 1;
    if (!isPrivate) return std::nullopt;
    return Collection{ref, scope, slot, index.value(grown).producer, insert->input(1)};
}

// Has the Loop return the pieces stacked, in place of the sequence. Returns the name of that.
std::string stackInstead(Draft& draft, const Shapes& shapes, const Collection& collection) {
    const ModelIndex& index = *shapes.index;
    const auto eraseAt = [](auto& list, size_t position) {
        list.erase(list.begin() + static_cast<ptrdiff_t>(position));
    };
    const std::string piece = Builder::forOperandsOf(draft, collection.insert)
                                  .op("Identity", {std::string(index.value(collection.piece).name)});
    draft.remove(collection.insert);
    Graph& body = draft.graph(collection.body);
    eraseAt(body.inputs, kFirstCarriedInput + collection.slot);
    eraseAt(body.outputs, kFirstCarriedResult + collection.slot);
    body.outputs.push_back({piece, {shapes.fact(collection.piece).element}});
    forgetResultTypes(draft, collection.insert);
    Node& loop = draft.node(collection.loop);
    const std::string stacked = draft.freshName(loop.outputs[collection.slot] + "_stacked");
    eraseAt(loop.inputs, kFirstCarriedInput + collection.slot);
    eraseAt(loop.outputs, collection.slot);
    loop.outputs.push_back(stacked);
    return stacked;
}

std::string joinStacked(AxisBuilder& builder, std::string stacked, int64_t rank, int64_t axis,
                        bool onNewAxis) {
    Integers order(rank + 1);
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + 1, order.begin() + axis + 1);
    if (axis > 0) stacked = builder.op("Transpose", {stacked}, {intsAttribute("perm", order)});
    if (onNewAxis) return stacked;
    Integers leading(axis, 0);
    leading.push_back(-1);
    const std::string shape = builder.op("Shape", {stacked});
    const std::string trailing =
        builder.op("Slice", {shape, builder.int64s({axis + 2}), builder.int64s({rank + 1})});
    return builder.op("Reshape", {stacked, builder.join({builder.int64s(leading), trailing}, 0, false)});
}

bool replaceJoin(Draft& draft, const Shapes& shapes, NodeRef ref, const Collection& collection) {
    const Node& join = *shapes.index->node(ref).node;
    const bool onNewAxis = join.integer("new_axis", 0) != 0;
    Fragment fragment;
    AxisBuilder builder(draft, inFragment(fragment, shapes.index->node(ref).scope), {join.outputs.front()});
    const auto repetition =
        findRepetition(shapes, collection.loop, collection.piece, join.integer("axis", 0));
    std::string result;
    if (repetition && !onNewAxis) {
        result = writeRepetition(builder, shapes, collection.loop, *repetition);
    } else {
        const std::optional<Exprs>& dims = certainFact(shapes, collection.piece).dims;
        const auto axis =
            dims ? normaliseAxis(join.integer("axis", 0), dims->size() + (onNewAxis ? 1 : 0)) : std::nullopt;
        // Pieces that differ in length can be joined, but not stacked.
        if (!axis || (!onNewAxis && (*dims)[*axis].hasUnknowns())) return false;
        result = joinStacked(builder, stackInstead(draft, shapes, collection), std::ssize(*dims),
                             static_cast<int64_t>(*axis), onNewAxis);
    }
    builder.op("Identity", {result}, {}, join.outputs.front());
    splice(draft, std::array{ref}, std::move(fragment));
    return true;
}

}  // namespace

size_t replaceCollectingLoops(Draft& draft, const Shapes& shapes) {
    // A change moves a Loop's other values, so each Loop gets one in a sweep.
    std::set<NodeRef> changed;
    for (NodeRef ref = 0; ref < std::ssize(shapes.index->nodes()); ++ref) {
        const IndexedNode& entry = shapes.index->node(ref);
        if (!entry.node->is("ConcatFromSequence") || entry.output(0) == kNone || entry.node->refersToCaller())
            continue;
        const std::optional<Collection> collection = findCollection(*shapes.index, ref);
        if (collection && !changed.contains(collection->loop) && replaceJoin(draft, shapes, ref, *collection))
            changed.insert(collection->loop);
    }
    return changed.size();
}

}  // namespace scalpel
