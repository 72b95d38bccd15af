#pragma once

#include "core/edit/quantize/job.h"
#include "core/rewrite/builder.h"

namespace scalpel {

// Writes the product of an input and the weight, and returns its name.
using WriteProduct = std::function<std::string(Builder& builder, const std::string& input, Node heir)>;

// Replaces a MatMul, a Gemm or a Conv by another product, with what is left of the node around it. The
// product's own node is to be made from `heir`, which has the name and the metadata of the old one.
void replaceProduct(Draft& draft, NodeRef ref, const WeightedNode& weighted, const WriteProduct& write);

}  // namespace scalpel
