#pragma once

#include "core/edit/precision/accuracy.h"

// What the steps of quantising share.

namespace scalpel {

struct Scheme {
    enum class Mode : uint8_t { Static, Dynamic, Int4 };
    enum class Target : uint8_t { OnnxRuntime, TensorRt, Qnn };

    Mode mode = Mode::Static;
    Target target = Target::OnnxRuntime;
    int activationBits = 8;
    int64_t blockSize = 32;

    bool isSymmetric() const { return target == Target::TensorRt; }  // Its activations. Weights always are.
};

// A convolution, a matrix product or a lookup whose weight is a constant of float32, or for INT4 also of
// float16.
struct WeightedNode {
    enum class Kind : uint8_t { Conv, ConvTranspose, Gemm, MatMul, Embedding };

    Kind kind = Kind::Conv;
    int32_t slot = 1;
    TensorPtr weight;
    size_t axis = 0;             // Of the weight's output channels.
    std::vector<float> largest;  // The largest magnitude of each. Not for INT4.
    ValueRef tiedTable = kNone;  // The weight, if a lookup reads it and a product reads its Transpose.
};

using Reasons = std::map<NodeRef, std::string>;  // For leaving nodes in FP32.

struct QuantisingJob {
    Scheme scheme;
    SnapshotPtr snapshot;
    NodeSet excluded;
    std::map<NodeRef, WeightedNode> weighted;
    Reasons reasons;

    const ModelIndex& index() const { return snapshot->index(); }
};

// Brings the draft into a form that can be quantised, and finds what can be: it raises the opset, makes
// constants of computed weights, and folds normalisations into convolutions.
QuantisingJob prepareQuantising(Draft& draft, const Scheme& scheme, const NodeSet& excluded);

// These two quantise the weighted nodes, except those that are kept.
void writeDynamic(Draft& draft, const QuantisingJob& job, const NodeSet& kept);
void writeInt4(Draft& draft, const QuantisingJob& job, const NodeSet& kept);

}  // namespace scalpel
