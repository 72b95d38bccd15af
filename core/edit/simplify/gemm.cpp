#include "core/edit/simplify/rules.h"

namespace scalpel {

// A product of two matrices and an Add are a Gemm, if the Add does not widen the product.
bool fuseGemm(Rewriter& at) {
    static const Pattern kAffine("(a, b, c) => (sum) { product = MatMul(a, b)  sum = Add(product, c) }");
    const auto isMatrix = [&](ValueRef value) { return at.dims(value) && at.dims(value)->size() == 2; };
    return at.match(kAffine, [&](const PatternMatch& found) {
        const Fact& sum = at.fact(found.value("sum"));
        if (!isMatrix(found.value("a")) || !isMatrix(found.value("b"))) return false;
        if (!isFloat(sum.element) || sum.dims != at.fact(found.value("product")).dims) return false;
        Node gemm = *found.producer("product").node;
        gemm.op = "Gemm";
        gemm.inputs.push_back(found.name("c"));
        return at.replaceBy(gemm);
    });
}

}  // namespace scalpel
