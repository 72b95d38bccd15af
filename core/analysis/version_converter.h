#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

// ONNX's converter, on a small model of standard operators. Fails with its reason, or if the result is not
// valid. A model that has the opset already is only checked.
Model convertVersion(const Model& model, int64_t opset, Workers& workers, const Progress& progress);

extern const Service kVersionConversion;

}  // namespace scalpel
