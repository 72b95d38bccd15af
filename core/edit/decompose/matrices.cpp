// Products of matrices, and what ONNX Runtime fuses into them.

#include <algorithm>
#include <numeric>

#include "core/analysis/catalogue.h"
#include "core/base/text.h"
#include "core/edit/decompose/decompositions.h"

namespace scalpel::opset {
namespace {

Names gemm(Writer& w) {
    const Site& site = w.site;
    const auto operand = [&](size_t slot, std::string_view isTransposed) {
        return site.integer(isTransposed, 0) != 0 ? w.transpose(site.input(slot), {1, 0}) : site.input(slot);
    };
    const std::string product =
        w.times(w.op("MatMul", {operand(0, "transA"), operand(1, "transB")}), site.real("alpha", 1));
    const float beta = site.real("beta", 1);
    return {site.has(2) && beta != 0 ? w.plus(product, w.times(site.input(2), beta)) : product};
}

// With transBatch, the first axis holds the rows, and comes after the batch.
std::string fusedOperand(Writer& w, size_t slot, std::string_view side) {
    std::string operand = w.site.input(slot);
    const bool movesRows = w.site.integer(formatted("transBatch{}", side), 0) != 0;
    const bool isTransposed = w.site.integer(formatted("trans{}", side), 0) != 0;
    if ((!movesRows && !isTransposed) || w.rank(operand) < 2) return operand;
    Integers order(w.rank(operand));
    std::ranges::iota(order, 0);
    if (movesRows) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (isTransposed) std::swap(order[order.size() - 2], order.back());
    return w.transpose(operand, order);
}

Names fusedMatMul(Writer& w) {
    const std::string product = w.op("MatMul", {fusedOperand(w, 0, "A"), fusedOperand(w, 1, "B")});
    return {w.times(product, w.site.real("alpha", 1))};
}

// `parameters` are the activation's attributes, in the order of their names.
std::string activated(Writer& w, const std::string& x, const std::vector<float>& parameters) {
    const std::string op = w.site.text("activation", "");
    if (op.empty()) return x;
    if (op == "Clip" && parameters.size() == 2)
        return w.op(op, {x, w.number(parameters[0], x), w.number(parameters[1], x)});
    const auto schema = lookUpOperator({.op = op}, std::array{Opset{"", kWritingOpset}});
    if (schema->inputs.size() != 1 || schema->attributes.size() < parameters.size())
        fail("its activation {} is not supported", quote(op));
    Attributes attributes;
    for (size_t i = 0; i < parameters.size(); ++i)
        attributes.push_back(realAttribute(schema->attributes[i].name, parameters[i]));
    return w.op(op, {x}, attributes);
}

// The node as that standard operator, without its activation.
std::string bare(Writer& w, const std::string& op) {
    Attributes attributes = w.site.node.attributes;
    std::erase_if(attributes, [](const Attribute& given) { return given.name.starts_with("activation"); });
    Names inputs = {w.site.input(0), w.site.input(1)};
    if (w.site.has(2)) inputs.push_back(w.site.input(2));
    return w.op(op, inputs, attributes);
}

Names fusedGemm(Writer& w) {
    std::vector<float> parameters;
    for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
        if (w.site.attribute(name)) parameters.push_back(w.site.real(name, 0));
    }
    return {activated(w, bare(w, "Gemm"), parameters)};
}

Names fusedConv(Writer& w) {
    const Attribute* parameters = w.site.attribute("activation_params");
    const std::string sum = w.plus(bare(w, "Conv"), w.site.input(3));
    return {activated(w, sum, parameters ? parameters->reals : std::vector<float>())};
}

}  // namespace

std::vector<Decomposition> matrixDecompositions() {
    return {
        {"Gemm", gemm},
        {"com.microsoft.FusedConv", fusedConv},
        {"com.microsoft.FusedGemm", fusedGemm},
        {"com.microsoft.FusedMatMul", fusedMatMul},
    };
}

}  // namespace scalpel::opset
