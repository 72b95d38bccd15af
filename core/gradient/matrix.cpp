#include "core/gradient/backward.h"

namespace scalpel {
namespace {

Term flipped(Backward& b, const Term& matrices, size_t rank) {
    Integers order = axesBetween(0, static_cast<int64_t>(rank));
    std::swap(order[rank - 1], order[rank - 2]);
    return b.transpose(matrices, order);
}

// A vector on the left is a row, and one on the right is a column.
void matMul(Backward& b) {
    Integers left = b.dims(0);
    Integers right = b.dims(1);
    Integers result = b.outputDims();
    if (right.size() == 1) {
        right.push_back(1);
        result.push_back(1);
    }
    if (left.size() == 1) {
        left.insert(left.begin(), 1);
        result.insert(result.end() - 1, 1);
    }
    const Term gradient = b.reshape(b.gradient(), result);
    const auto give = [&](size_t slot, const Term& term, const Integers& own) {
        Integers dims(result.begin(), result.end() - 2);
        dims.insert(dims.end(), own.end() - (b.dims(slot).size() == 1 ? 0 : 2), own.end());
        if (b.dims(slot).size() == 1) dims.push_back(b.dims(slot).front());
        b.giveBroadcast(slot, b.reshape(term, dims), dims);
    };
    if (b.wants(0))
        give(0, b.op("MatMul", {gradient, flipped(b, b.reshape(b.input(1), right), right.size())}), left);
    if (b.wants(1))
        give(1, b.op("MatMul", {flipped(b, b.reshape(b.input(0), left), left.size()), gradient}), right);
}

void gemm(Backward& b) {
    const auto turned = [&](const Term& term, const char* attribute) {
        return b.node().integer(attribute, 0) != 0 ? flipped(b, term, 2) : term;
    };
    const Term scaled = b.gradient() * b.number(b.node().real("alpha", 1));
    if (b.wants(0))
        b.give(0, turned(b.op("MatMul", {scaled, flipped(b, turned(b.input(1), "transB"), 2)}), "transA"));
    if (b.wants(1))
        b.give(1, turned(b.op("MatMul", {flipped(b, turned(b.input(0), "transA"), 2), scaled}), "transB"));
    if (b.wants(2)) b.giveBroadcast(2, b.gradient() * b.number(b.node().real("beta", 1)), b.outputDims());
}

}  // namespace

GradientRules matrixRules() {
    return {{"Gemm", gemm}, {"MatMul", matMul}};
}

}  // namespace scalpel
