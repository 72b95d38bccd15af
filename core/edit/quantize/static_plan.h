#pragma once

#include "core/edit/quantize/ranges.h"

namespace scalpel {

// Where the Q/DQ pairs of static INT8 go.
struct StaticPlan {
    NodeSet nodes;               // That compute on codes, or at least have codes for a weight.
    std::set<ValueRef> results;  // Quantised as soon as they are made, for all who read them.
    std::map<ValueRef, std::vector<Use>> reads;  // Quantised for these readers.
    std::vector<Use> constants;                  // Quantised like activations.
    std::map<ValueRef, ValueRef> sources;        // A tensor that is only moved keeps the scale of its source.
    Reasons reasons;

    std::vector<ValueRef> tensors() const;  // That need a range.
};

// Without `ranges`, every tensor is taken to have a good one. That plan has all tensors that any other has.
StaticPlan planStatic(const QuantisingJob& job, const Ranges* ranges, const NodeSet& kept,
                      const Progress& progress);

void writeStatic(Draft& draft, const QuantisingJob& job, const StaticPlan& plan, const Ranges& ranges);

// ONNX Runtime's kernel for an 8-bit Softmax overflows, and returns 0, unless the range of the result reaches
// this. It is 0 for any other node, and above 1 where the axis is short or open.
float leastSoftmaxRange(const QuantisingJob& job, NodeRef node);

// The node that has computed these values, before any that only move them.
NodeRef findMaker(const ModelIndex& index, ValueRef value);

// The Softmax that has made these values, if ONNX Runtime will find codes before it. It then takes that
// kernel, whether or not the plan has the node.
NodeRef findSoftmaxBetweenCodes(const ModelIndex& index, const StaticPlan& plan, ValueRef value);

// Beyond it, this reader gives the same result whatever the value.
Range rangeThatMatters(const ModelIndex& index, ValueRef value, const Use& use);

}  // namespace scalpel
