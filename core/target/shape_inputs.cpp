#include "core/target/shape_inputs.h"

#include "core/model/calls.h"

namespace scalpel {
namespace {

// The first and the last input whose values set the shape of the node's result.
std::optional<std::pair<size_t, size_t>> shapeOperands(const IndexedNode& entry) {
    const Node& node = *entry.node;
    if (node.is("Range")) return {{0, 2}};
    if (node.is("ConstantOfShape")) return {{0, 0}};
    if (node.is("Slice")) return {{1, 4}};
    if (node.is("Resize")) return {{node.inputs.size() == 2 ? 1 : 2, 3}};
    if (node.isOneOf({"Reshape", "Expand", "Tile", "Pad", "TopK", "Split", "OneHot", "Upsample"}))
        return {{1, 1}};
    const bool stacksResults = node.is("Loop") && entry.outputs.size() + 2 > entry.inputs.size();
    if (stacksResults) return {{0, 0}};
    return std::nullopt;
}

// These run only on the device. A shape that follows one is read back from there, which is always allowed.
bool endsTheSearch(const Node& node) {
    return node.isOneOf({"Shape",
                         "Size",
                         "Conv",
                         "ConvTranspose",
                         "MaxPool",
                         "AveragePool",
                         "LpPool",
                         "ArgMax",
                         "ArgMin",
                         "TopK",
                         "CumSum",
                         "Einsum",
                         "Softmax",
                         "LogSoftmax",
                         "LayerNormalization",
                         "InstanceNormalization",
                         "GroupNormalization",
                         "RMSNormalization",
                         "Resize",
                         "GridSample",
                         "RoiAlign",
                         "NonZero",
                         "NonMaxSuppression",
                         "LSTM",
                         "GRU",
                         "RNN",
                         "Attention",
                         "Loop",
                         "Scan"});
}

// The tensors that this one is made from, also across the edge of a branch or a function.
std::vector<ValueRef> sourcesOf(const ModelIndex& index, const Calls& calls, ValueRef value) {
    const NodeRef producer = index.value(value).producer;
    if (producer == kNone) return calls.origins(value);
    const IndexedNode& entry = index.node(producer);
    if (endsTheSearch(*entry.node)) return {};
    const std::vector<ScopeRef> inner = entry.callee == kNone ? entry.bodies : std::vector{entry.callee};
    if (inner.empty()) return {std::from_range, entry.inputs};
    const size_t slot = std::ranges::find(entry.outputs, value) - entry.outputs.begin();
    std::vector<ValueRef> sources;
    if (entry.callee == kNone) sources.assign_range(entry.inputs);
    for (const ScopeRef scope : inner) {
        if (slot < index.scope(scope).outputs.size()) sources.push_back(index.scope(scope).outputs[slot]);
    }
    return sources;
}

}  // namespace

std::map<ValueRef, NodeRef> findShapeInputs(const Shapes& shapes) {
    const ModelIndex& index = *shapes.index;
    const Calls calls(index);
    std::vector<bool> isVisited(index.values().size());
    std::map<ValueRef, NodeRef> found;
    for (NodeRef reader = 0; reader < std::ssize(index.nodes()); ++reader) {
        const auto slots = shapeOperands(index.node(reader));
        if (!slots || !calls.isReached(index.node(reader).scope)) continue;
        std::vector<ValueRef> open;
        for (size_t slot = slots->first; slot <= slots->second; ++slot)
            open.push_back(index.node(reader).input(slot));
        while (!open.empty()) {
            const ValueRef ref = open.back();
            open.pop_back();
            if (ref == kNone || isVisited[ref]) continue;
            isVisited[ref] = true;
            const Value& value = index.value(ref);
            // An input with an open shape stays on the device.
            if (value.scope == kMainScope && value.input && !value.initializer &&
                shapes.fact(ref).staticDims())
                found.emplace(ref, reader);
            open.append_range(sourcesOf(index, calls, ref));
        }
    }
    return found;
}

}  // namespace scalpel
