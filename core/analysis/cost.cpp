#include "core/analysis/cost.h"

#include <algorithm>

#include "core/analysis/shapes/einsum.h"

namespace scalpel {
namespace {

bool isAnyOf(const Node& node, std::initializer_list<std::string_view> ops) {
    return (node.isStandard() || node.domain == kMicrosoftDomain) && std::ranges::contains(ops, node.op);
}

// It throws when a shape is unknown or does not fit the operator.
class MacCounter {
public:
    MacCounter(const IndexedNode& entry, const DimsOf& dimsOf)
        : entry_(entry), node_(*entry.node), dimsOf_(dimsOf) {}

    uint64_t count() const {
        if (isAnyOf(node_, {"Conv", "ConvInteger", "DeformConv", "FusedConv"})) return results() * filter(1);
        if (isAnyOf(node_, {"QLinearConv"})) return results() * filter(3);
        if (isAnyOf(node_, {"ConvTranspose"})) return elements(input(0)) * filter(1);
        if (isAnyOf(node_, {"Gemm", "FusedGemm", "QGemm", "FusedMatMul", "MatMul", "MatMulInteger",
                            "QLinearMatMul", "MatMulIntegerToFloat", "DynamicQuantizeMatMul", "MatMulNBits"}))
            return results() * fromEnd(input(0), node_.integer("transA", 0) == 0 ? 1 : 2);
        if (isAnyOf(node_, {"RNN", "GRU", "LSTM"})) {
            const Integers x = input(0);
            return elements(std::span(x).first(std::min<size_t>(x.size(), 2))) *
                   (elements(input(1)) + elements(input(2)));
        }
        if (node_.is("Einsum")) return einsum();
        if (node_.is("Attention")) return attention(4);
        if (isAnyOf(node_, {"MultiHeadAttention"})) return attention(6);
        if (isAnyOf(node_, {"GroupQueryAttention"})) return attention(3);
        return isAnyOf(node_, {"Attention", "QAttention"}) ? projectedAttention() : 0;
    }

private:
    Integers dims(ValueRef value) const { return (value == kNone ? std::nullopt : dimsOf_(value)).value(); }
    Integers input(size_t slot) const { return dims(entry_.input(slot)); }
    static uint64_t elements(std::span<const int64_t> dims) { return elementCount(dims).value(); }
    static uint64_t fromEnd(const Integers& dims, size_t place) { return dims.at(dims.size() - place); }
    uint64_t results() const { return elements(dims(entry_.output(0))); }

    uint64_t filter(size_t slot) const {
        const Integers weight = input(slot);
        return weight.at(0) == 0 ? 0 : elements(weight) / weight[0];
    }

    // Every combination of the indices is one product. With one operand there is none.
    uint64_t einsum() const {
        std::vector<Integers> operands;
        std::vector<size_t> ranks;
        ranks.reserve(entry_.inputs.size());
        for (const ValueRef value : entry_.inputs) ranks.push_back(operands.emplace_back(dims(value)).size());
        const EinsumEquation equation = parseEinsum(std::string(node_.text("equation", "")), ranks).value();
        std::map<EinsumLabel, int64_t> sizes;
        for (size_t i = 0; i < operands.size(); ++i) {
            for (size_t axis = 0; axis < ranks[i]; ++axis) {
                int64_t& size = sizes[equation.operands[i][axis]];
                size = std::max(size, operands[i][axis]);
            }
        }
        return elements(Integers(std::from_range, std::views::values(sizes))) * (operands.size() - 1);
    }

    // Each value of a query, and of a result, meets every key.
    uint64_t attention(size_t pastSlot) const {
        const bool isPacked = entry_.input(1) == kNone;
        const Integers keys = input(isPacked ? 0 : 1);
        uint64_t length = keys.at(keys.size() == 4 ? 2 : 1);
        if (entry_.input(pastSlot) != kNone) length += input(pastSlot).at(2);
        return ((isPacked ? results() : elements(input(0))) + results()) * length;
    }

    // ONNX Runtime's has the projections built in.
    uint64_t projectedAttention() const {
        const Integers x = input(0);
        const uint64_t past = node_.op == "Attention" && entry_.input(4) != kNone ? input(4).at(3) : 0;
        return elements(x) * input(1).at(1) + 2 * results() * (x.at(1) + past);
    }

    const IndexedNode& entry_;
    const Node& node_;
    const DimsOf& dimsOf_;
};

bool onlyCarries(const Node& node) {
    return isAnyOf(node, {"Cast", "DequantizeLinear", "Identity", "QuantizeLinear", "Reshape", "Transpose"});
}

ValueRef storedSourceOf(const ModelIndex& index, ValueRef value) {
    constexpr int kLongestChain = 8;
    for (int step = 0; value != kNone && step < kLongestChain; ++step) {
        if (index.storedValue(value)) return value;
        const NodeRef producer = index.value(value).producer;
        value = producer != kNone && onlyCarries(*index.node(producer).node) ? index.node(producer).input(0)
                                                                             : kNone;
    }
    return kNone;
}

bool holdsScale(const Node& node, size_t slot) {
    if (isAnyOf(node, {"QLinearConv", "QLinearMatMul"})) return slot != 3 && slot != 8;
    if (isAnyOf(node, {"QGemm"})) return slot != 3 && slot != 6;
    if (isAnyOf(node, {"MatMulNBits"})) return slot != 1 && slot != 5;
    return isAnyOf(node, {"ConvInteger", "MatMulInteger"}) && slot > 1;
}

bool rescalesIntegers(const ModelIndex& index, const IndexedNode& entry) {
    return entry.node->is("Mul") && std::ranges::any_of(entry.inputs, [&](ValueRef input) {
               const NodeRef producer = input == kNone ? kNone : index.value(input).producer;
               return producer != kNone && index.node(producer).node->is("DynamicQuantizeLinear");
           });
}

}  // namespace

std::optional<uint64_t> countMacs(const IndexedNode& entry, const DimsOf& dimsOf) {
    const Result<uint64_t> macs = attempt([&] { return MacCounter(entry, dimsOf).count(); });
    return macs ? std::optional(*macs) : std::nullopt;
}

std::map<ValueRef, uint64_t> findParameters(const ModelIndex& index, NodeRef node) {
    const IndexedNode& entry = index.node(node);
    std::map<ValueRef, uint64_t> weights;
    if (onlyCarries(*entry.node) || rescalesIntegers(index, entry)) return weights;
    for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
        const ValueRef source =
            holdsScale(*entry.node, slot) ? kNone : storedSourceOf(index, entry.inputs[slot]);
        const TensorPtr tensor = source == kNone ? nullptr : index.storedValue(source);
        if (!tensor || tensor->dims.empty()) continue;
        const bool isCodes = isInteger(tensor->element) &&
                             (traits(tensor->element).bits <= 16 ||
                              (source != entry.inputs[slot] && tensor->element == ElementType::Int32) ||
                              entry.node->op.starts_with('Q'));
        if (isAnyOf(*entry.node, {"MatMulNBits"}) && slot == 1) {
            weights[source] =
                elementCount(std::array{entry.node->integer("K", 0), entry.node->integer("N", 0)})
                    .value_or(0);
        } else if (isCodes || (isFloat(tensor->element) && !entry.node->isOneOf({"Resize", "Upsample"}))) {
            weights[source] = elementCount(tensor->dims).value_or(0);
        }
    }
    return weights;
}

}  // namespace scalpel
