#include "core/edit/quantize/int8_weights.h"
#include "core/edit/quantize/products.h"
#include "core/model/floats.h"

// Each layer finds the range of its input as it runs. The nodes stand as ONNX Runtime's fusions expect them.

namespace scalpel {
namespace {

using Kind = WeightedNode::Kind;

class DynamicWriter {
public:
    explicit DynamicWriter(Draft& draft) : draft_(draft), index_(draft.index()), store_(draft) {}

    void quantise(NodeRef ref, const WeightedNode& weighted) {
        if (weighted.kind == Kind::Embedding) return quantiseEmbedding(draft_, store_, ref, weighted);
        if (weighted.kind == Kind::ConvTranspose) return storeAsCodes(ref, weighted);
        replaceProduct(draft_, ref, weighted, [&](Builder& builder, const std::string& input, Node heir) {
            return writeProduct(builder, ref, weighted, input, std::move(heir));
        });
    }

private:
    // No operator computes it in integers, but it still gets smaller.
    void storeAsCodes(NodeRef ref, const WeightedNode& weighted) {
        const ValueRef weight = index_.node(ref).input(1);
        const std::vector<float> scales = scalesOf(weighted);
        const StringList inputs = {
            store_.storeFor(weight, "quantized", int8Codes(weighted, scales), "1"),
            store_.storeFor(weight, "scale", makeFloats({std::ssize(scales)}, scales), "1")};
        draft_.node(ref).inputs[1] =
            Builder::forOperandsOf(draft_, ref, "weight").op("DequantizeLinear", inputs);
    }

    std::string storeCodes(NodeRef ref, const WeightedNode& weighted, ElementType element) {
        if (weighted.tiedTable != kNone) return transposeTiedCodes(draft_, store_, ref, weighted);
        TensorPtr codes = int8Codes(weighted, scalesOf(weighted), element);
        if (weighted.kind != Kind::Conv && weighted.axis == 0) codes = transposed(codes);
        return store_.storeFor(index_.node(ref).input(1), "quantized", codes, std::to_string(weighted.axis));
    }

    std::string writeProduct(Builder& builder, NodeRef ref, const WeightedNode& weighted,
                             const std::string& input, Node heir) {
        StringList& quantised = inputs_[{index_.node(ref).scope, input}];
        if (quantised.empty())
            quantised = builder.opWithResults(
                "DynamicQuantizeLinear", {input}, {},
                {draft_.freshName(input + "_quantized"), draft_.freshName(input + "_scale"),
                 draft_.freshName(input + "_zero_point")});
        // Many releases of ONNX Runtime have ConvInteger for uint8 only.
        const bool isConv = weighted.kind == Kind::Conv;
        const ElementType element = isConv ? ElementType::UInt8 : ElementType::Int8;
        const std::vector<float> scales = scalesOf(weighted);
        Integers scaleDims(weighted.weight->dims.size() - 1, 1);
        scaleDims[0] = std::ssize(scales);

        const ValueRef weight = index_.node(ref).input(1);
        const std::string form = std::to_string(weighted.axis);
        heir.op = isConv ? "ConvInteger" : "MatMulInteger";
        heir.inputs = {quantised[0], storeCodes(ref, weighted, element), quantised[2],
                       store_.zeroPoint(index_.node(ref).scope, element, isConv ? 128 : 0)};
        const std::string sums = heir.outputs[0];
        builder.add(std::move(heir));
        const std::string scale = builder.op(
            "Mul", {quantised[1], store_.storeFor(weight, "scale", makeFloats(scaleDims, scales), form)}, {},
            builder.freshName("scale"));
        return builder.op("Mul", {builder.cast(sums, ElementType::Float), scale});
    }

    Draft& draft_;
    const ModelIndex& index_;
    ConstantStore store_;
    std::map<std::pair<ScopeRef, std::string>, StringList> inputs_;  // Their codes, scales and zero points.
};

}  // namespace

void writeDynamic(Draft& draft, const QuantisingJob& job, const NodeSet& kept) {
    DynamicWriter writer(draft);
    for (const auto& [ref, weighted] : job.weighted) {
        if (!kept.contains(ref)) writer.quantise(ref, weighted);
    }
}

}  // namespace scalpel
