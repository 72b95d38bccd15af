#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

// Whether a node that is valid in both opsets may give other results in one than in the other.
bool changesMeaning(const Node& node, int64_t opset, int64_t otherOpset);

// Converts a small model with ONNX's converter, one opset at a time. Where the converter changes the results,
// this corrects it or fails. Where it has no rule, a node that is valid as it is stays as it is.
GraphPtr convertCorrectly(const Model& model, int64_t target, Workers& workers, const Progress& progress);

}  // namespace scalpel
