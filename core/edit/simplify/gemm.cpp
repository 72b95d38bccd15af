#include "core/edit/simplify/rules.h"

namespace scalpel {

// A product of two matrices and an Add are a Gemm, if the Add does not widen the product.
bool fuseGemm(Rewriter& at) {
    if (!at.node().is("Add") || at.entry().inputs.size() != 2) return false;
    const auto isMatrix = [&](ValueRef value) { return at.dims(value) && at.dims(value)->size() == 2; };
    const Fact& sum = at.fact(at.entry().output(0));
    for (const size_t slot : {0, 1}) {
        const IndexedNode* product = at.soleProducer(at.entry().input(slot), {"MatMul"});
        if (!product || !isMatrix(product->input(0)) || !isMatrix(product->input(1)) ||
            !isFloat(sum.element) || sum.dims != at.fact(product->output(0)).dims)
            continue;
        Node gemm = *product->node;
        gemm.op = "Gemm";
        gemm.inputs.push_back(at.node().inputs[1 - slot]);
        return at.replaceBy(gemm);
    }
    return false;
}

}  // namespace scalpel
