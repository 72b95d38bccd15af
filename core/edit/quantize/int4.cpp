#include "core/edit/quantize/int4_weights.h"
#include "core/edit/quantize/int8_weights.h"
#include "core/edit/quantize/products.h"
#include "core/model/half.h"
#include "core/rewrite/imports.h"

namespace scalpel {

void writeInt4(Draft& draft, const QuantisingJob& job, const NodeSet& kept) {
    // MatMulNBits then quantises its input to int8 by blocks too, and so computes in integers.
    constexpr int64_t kInt8Accuracy = 4;
    const bool isStandard = job.scheme.target != Scheme::Target::OnnxRuntime;
    const Int4Packer packer(isStandard ? Int4Packer::Layout::Standard : Int4Packer::Layout::MatMulNBits,
                            job.scheme.blockSize);
    const Attribute blockSize = intAttribute("block_size", job.scheme.blockSize);
    ConstantStore store(draft);
    for (const auto& [ref, weighted] : job.weighted) {
        if (kept.contains(ref)) continue;
        const IndexedNode& entry = job.index().node(ref);
        const bool isHalf = weighted.weight->element == ElementType::Float16;
        Int4Packer::Packed packed =
            packer.pack(isHalf ? fromFloat16(*weighted.weight) : weighted.weight, weighted.axis == 0);
        if (isHalf) packed.scales = toHalf(*packed.scales, ElementType::Float16);
        const std::string form = std::to_string(weighted.axis);
        const StringList stored = {store.storeFor(entry.input(1), "quantized", packed.codes, form),
                                   store.storeFor(entry.input(1), "scale", packed.scales, form)};
        if (!isStandard) importOpset(draft, entry.scope, {kMicrosoftDomain, 1});
        replaceProduct(draft, ref, weighted, [&](Builder& builder, const std::string& input, Node heir) {
            if (isStandard) {
                heir.op = "MatMul";
                heir.inputs = {input,
                               builder.op("DequantizeLinear", stored, {intAttribute("axis", 0), blockSize},
                                          builder.freshName("weight"))};
            } else {
                heir.op = "MatMulNBits";
                heir.domain = kMicrosoftDomain;
                heir.inputs = {input, stored[0], stored[1]};
                heir.attributes = {intAttribute("K", weighted.weight->dims[1 - weighted.axis]),
                                   intAttribute("N", weighted.weight->dims[weighted.axis]),
                                   intAttribute("accuracy_level", kInt8Accuracy), intAttribute("bits", 4),
                                   blockSize};
            }
            builder.add(heir);
            return heir.outputs[0];
        });
    }
}

}  // namespace scalpel
