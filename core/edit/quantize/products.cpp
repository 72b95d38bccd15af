#include "core/edit/quantize/products.h"

#include "core/model/tensor_values.h"
#include "core/rewrite/splice.h"

namespace scalpel {

void replaceProduct(Draft& draft, NodeRef ref, const WeightedNode& weighted, const WriteProduct& write) {
    const IndexedNode& entry = draft.index().node(ref);
    const Node& node = *entry.node;
    Fragment fragment;
    Builder builder(draft, inFragment(fragment, entry.scope), {node.outputs[0]});
    const auto times = [&](const std::string& input, const char* attribute) {
        const float factor = node.real(attribute, 1);
        return factor == 1
                   ? input
                   : builder.op("Mul", {input, builder.constant(makeTensor(weighted.weight->element, {},
                                                                           std::vector<Number>{factor}),
                                                                attribute)});
    };
    std::string input = node.inputs[0];
    if (node.integer("transA", 0) != 0) input = builder.op("Transpose", {input});
    Node heir = node;
    if (weighted.kind != WeightedNode::Kind::Conv) heir.attributes.clear();
    heir.outputs = {builder.freshName("product")};
    const std::string product = times(write(builder, input, std::move(heir)), "alpha");
    if (entry.input(2) != kNone && node.real("beta", 1) != 0) {
        std::string bias = times(node.inputs[2], "beta");
        if (weighted.kind == WeightedNode::Kind::Conv) {
            Integers dims(weighted.weight->dims.size() - 1, 1);
            dims[0] = weighted.weight->dims[0];
            const TensorPtr stored = draft.index().constant(entry.input(2));
            bias = stored && elementCount(stored->dims) == elementCount(dims)
                       ? builder.constant(withData(*stored, stored->element, dims, rawData(*stored)), "bias")
                       : builder.op("Reshape", {bias, builder.int64s(dims, "shape")});
        }
        builder.op("Add", {product, bias});
    }
    std::get<Node>(fragment.parts.back()).outputs = node.outputs;
    splice(draft, std::array{ref}, std::move(fragment));
}

}  // namespace scalpel
