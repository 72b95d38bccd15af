#pragma once

#include "core/worker/workers.h"

// What the workers do with the ONNX library. Each takes an encoded model.

namespace scalpel {

// Replies with the model, its outputs typed as far as ONNX can tell.
extern const Service kShapeInference;

// Fails with the first complaint about a node. Unlike the full check, it takes inputs of unknown type or
// rank.
extern const Service kNodeCheck;

// For a model of one node with typed inputs: replies with a model that holds the function by which ONNX
// defines that node.
extern const Service kFunctionBody;

// Replies with the full check's first complaint, or with nothing.
extern const Service kFullCheck;

}  // namespace scalpel
