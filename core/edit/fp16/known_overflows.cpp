#include <algorithm>
#include <unordered_set>

#include "core/edit/fp16/plan.h"

// Two kinds of activation leave FP16's range in ordinary models, so they need no calibration to be found.

namespace scalpel {
namespace {

bool isCastOrReshape(const Node& node) {
    return node.isOneOf({"Cast", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"});
}

std::vector<NodeRef> readersOf(const ModelIndex& index, NodeRef node) {
    std::vector<NodeRef> readers;
    const ValueRef result = index.node(node).output(0);
    if (result == kNone) return readers;
    for (const Use& use : index.value(result).uses) readers.push_back(use.reader);
    return readers;
}

// The nodes that `follows` lets through, from `start` on. That one is the first.
std::vector<NodeRef> followDownstream(const ModelIndex& index, NodeRef start,
                                      const std::function<bool(const Node&)>& follows) {
    std::vector<NodeRef> found = {start};
    std::unordered_set<NodeRef> seen = {start};
    for (size_t next = 0; next < found.size(); ++next) {
        for (const NodeRef reader : readersOf(index, found[next])) {
            if (follows(*index.node(reader).node) && seen.insert(reader).second) found.push_back(reader);
        }
    }
    return found;
}

bool isSquare(const IndexedNode& entry) {
    return entry.node->is("Pow") || (entry.node->is("Mul") && entry.input(0) == entry.input(1));
}

bool isSum(const Node& node) {
    return node.isOneOf({"ReduceMean", "ReduceSum", "GlobalAveragePool"});
}

// By NodeRef: squares that are summed, and the sums.
std::vector<bool> findSumsOfSquares(const ModelIndex& index) {
    std::vector<bool> isMember(index.nodes().size());
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        if (index.node(ref).node->is("ReduceSumSquare")) isMember[ref] = true;
        if (!isSquare(index.node(ref))) continue;
        const std::vector<NodeRef> carriers = followDownstream(index, ref, isCastOrReshape);
        for (const NodeRef carrier : carriers) {
            for (const NodeRef reader : readersOf(index, carrier)) {
                if (!isSum(*index.node(reader).node)) continue;
                isMember[reader] = true;
                for (const NodeRef member : carriers) isMember[member] = true;
            }
        }
    }
    return isMember;
}

// A normalisation that is spelled out squares its input, and 256 squared is too much. So it stays FP32 from
// the square to the division. ONNX Runtime also needs that: it cannot load the pattern with a Pow in FP16.
void keepSumsOfSquares(PrecisionPlan& plan) {
    const std::string_view reason = plan.half() == ElementType::Float16
                                        ? "a sum of squares would overflow in FP16"
                                        : "a sum of squares needs more digits";
    const ModelIndex& index = plan.index();
    std::vector<bool> isDerived = findSumsOfSquares(index);  // From such a sum and constants alone.
    std::vector<bool> isConstant(index.nodes().size());
    const auto producerOf = [&](ValueRef value) {
        return value == kNone ? kNone : index.value(value).producer;
    };
    const auto isDerivedValue = [&](ValueRef value) {
        return producerOf(value) != kNone && isDerived[producerOf(value)];
    };
    const auto isNoActivation = [&](ValueRef value) {
        const bool isComputedConstant = producerOf(value) != kNone && isConstant[producerOf(value)];
        return !plan.isFloat32(value) || index.storedValue(value) || isComputedConstant;
    };
    for (const Scope& scope : index.scopes()) {
        for (const NodeRef ref : scope.order) {
            const IndexedNode& entry = index.node(ref);
            isConstant[ref] =
                isCastOrReshape(*entry.node) && std::ranges::all_of(entry.inputs, isNoActivation);
            const bool isArithmetic = isCastOrReshape(*entry.node) ||
                                      entry.node->isOneOf({"Add", "Sub", "Mul", "Div", "Pow", "Sqrt",
                                                           "Reciprocal", "Max", "Clip", "Relu", "Expand"});
            const bool readsSum = isArithmetic && std::ranges::any_of(entry.inputs, isDerivedValue);
            if (!readsSum && !isDerived[ref]) continue;
            plan.keep(plan.unitOf(ref), reason);
            if (isDerived[ref]) continue;

            isDerived[ref] = true;
            for (const ValueRef input : entry.inputs) {
                if (isDerivedValue(input) || isNoActivation(input)) continue;
                // A variance may be written as the mean of the squares less the square of the mean.
                const NodeRef producer = producerOf(input);
                if (entry.node->is("Sub") && producer != kNone && isSquare(index.node(producer))) {
                    plan.keep(plan.unitOf(producer), reason);
                } else {
                    isDerived[ref] = false;
                }
            }
        }
    }
}

// A product of 8-bit matrices sums to millions, and only its scales bring it back.
void keepIntegerProducts(PrecisionPlan& plan) {
    const ModelIndex& index = plan.index();
    const auto isRescaling = [](const Node& node) {
        return isCastOrReshape(node) || node.isOneOf({"CastLike", "Mul", "Div"});
    };
    for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
        if (!index.node(ref).node->isOneOf({"MatMulInteger", "ConvInteger"})) continue;
        // An integer bias may come before the Cast.
        const auto isBias = [](const Node& node) { return node.isOneOf({"Add", "Sub"}); };
        for (const NodeRef sum : followDownstream(index, ref, isBias)) {
            for (const NodeRef node : followDownstream(index, sum, isRescaling))
                plan.keep(plan.unitOf(node), "it rescales an integer product, which is too large for FP16");
        }
    }
}

}  // namespace

void keepKnownOverflows(PrecisionPlan& plan) {
    keepSumsOfSquares(plan);
    keepIntegerProducts(plan);
}

}  // namespace scalpel
