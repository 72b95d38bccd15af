#include "core/edit/quantize/static_plan.h"
#include "core/model/tensor_values.h"

// An activation function ignores much of the range before it. Codes that are not spent on that are finer.

namespace scalpel {
namespace {

constexpr Range kEverything{-INFINITY, INFINITY};
constexpr float kFlatSigmoid = 16;
constexpr float kFlatSwish = 12;

float clipBound(const ModelIndex& index, ValueRef bound, float open) {
    const TensorPtr stored = bound == kNone ? nullptr : index.constant(bound);
    const auto numbers = stored ? readNumbers(*stored, 1) : std::nullopt;
    return numbers && !numbers->empty() ? static_cast<float>(numbers->front()) : open;
}

Range rangeOfGate(const Node& node) {
    if (node.is("Sigmoid")) return {-kFlatSigmoid, kFlatSigmoid};
    const float slope = node.real("alpha", 0.2F);
    const float offset = node.real("beta", 0.5F);
    return node.is("HardSigmoid") && slope > 0 ? Range{-offset / slope, (1 - offset) / slope} : kEverything;
}

}  // namespace

float leastSoftmaxRange(const QuantisingJob& job, NodeRef node) {
    constexpr float kShortestAxis = 16;
    const IndexedNode& entry = job.index().node(node);
    if (!entry.node->is("Softmax") || job.scheme.activationBits != 8) return 0;
    const Exprs dims = job.snapshot->shapes().fact(entry.input(0)).dims.value_or(Exprs());
    const std::optional<size_t> axis = normaliseAxis(entry.node->integer("axis", -1), dims.size());
    return kShortestAxis /
           static_cast<float>(std::max<int64_t>(axis ? dims[*axis].number().value_or(1) : 1, 1));
}

Range rangeThatMatters(const ModelIndex& index, ValueRef value, const Use& use) {
    const IndexedNode& reader = index.node(use.reader);
    const Node& node = *reader.node;
    if (node.is("Relu")) return {0, INFINITY};
    if (node.is("HardSwish")) return {-3, INFINITY};
    if (node.is("Clip") && use.slot == 0) {
        const Range bounds{clipBound(index, reader.input(1), -INFINITY),
                           clipBound(index, reader.input(2), INFINITY)};
        return bounds.low < bounds.high ? bounds : kEverything;
    }
    if (!node.is("Mul")) return rangeOfGate(node);
    // A Swish that is spelled out.
    const ValueRef other = reader.input(1 - use.slot);
    const NodeRef gate = other == kNone ? kNone : index.value(other).producer;
    if (gate == kNone || index.node(gate).input(0) != value) return kEverything;
    const Node& gateNode = *index.node(gate).node;
    return {gateNode.is("Sigmoid") ? -kFlatSwish : rangeOfGate(gateNode).low, INFINITY};
}

}  // namespace scalpel
