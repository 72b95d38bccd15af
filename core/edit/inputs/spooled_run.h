#pragma once

#include "core/analysis/snapshot.h"
#include "core/runtime/run.h"

namespace scalpel {

// Like runModel, but an output that other nodes read goes to a temporary file as soon as it is made. ONNX
// Runtime would hold every output until the end, which is the whole graph once all tensors are marked.
std::vector<Data> runSpooled(const SnapshotPtr& snapshot, std::span<const Data> feeds,
                             const Progress& progress);

}  // namespace scalpel
