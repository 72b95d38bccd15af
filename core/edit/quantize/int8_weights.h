#pragma once

#include "core/edit/quantize/job.h"
#include "core/rewrite/builder.h"

namespace scalpel {

// Not finite for a channel that has a NaN or an infinity.
std::vector<float> largestByChannel(const Tensor& weight, size_t axis);

// One for each channel. They map its largest magnitude to 127.
std::vector<float> scalesOf(const WeightedNode& node);

// The weight as int8, or as uint8 with the zero point 128. It is computed whenever it is read.
TensorPtr int8Codes(const WeightedNode& node, const std::vector<float>& scales,
                    ElementType element = ElementType::Int8);

// Stores the constants of an edit. Layers that share a weight share its codes too.
class ConstantStore {
public:
    explicit ConstantStore(Draft& draft) : draft_(draft) {}

    // Beside `weight`, and called after it. `form` tells apart what would have the same role.
    std::string storeFor(ValueRef weight, std::string_view role, const TensorPtr& tensor,
                         std::string_view form = {});

    // One scalar, or a vector of so many, for each graph. ONNX Runtime fuses a Relu wrongly if the zero point
    // after it comes from an outer graph.
    std::string zeroPoint(ScopeRef scope, ElementType element, int64_t value,
                          std::optional<int64_t> count = {});

private:
    Draft& draft_;
    std::map<std::pair<ValueRef, std::string>, std::string> names_;
    std::map<std::pair<ScopeRef, std::string>, std::string> zeroPoints_;
};

// The codes for the second operand of a MatMul whose weight is a tied table.
std::string transposeTiedCodes(Draft& draft, ConstantStore& store, NodeRef ref, const WeightedNode& head);

// Looks the codes up, and dequantises only the rows that were asked for.
void quantiseEmbedding(Draft& draft, ConstantStore& store, NodeRef ref, const WeightedNode& table);

}  // namespace scalpel
