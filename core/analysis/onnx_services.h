#pragma once

#include "core/worker/workers.h"

// What the workers do with the ONNX library. Both take an encoded model.

namespace scalpel {

// Replies with the model, its outputs typed as far as ONNX can tell.
extern const Service kShapeInference;

// Replies with the full check's first complaint, or with nothing.
extern const Service kFullCheck;

}  // namespace scalpel
