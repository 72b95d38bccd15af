#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

// What goes into one input of a model, or comes out of one output.
struct Datum {
    std::string name;
    std::vector<TensorPtr> tensors;  // One, unless it is a sequence or an empty optional.
    bool isSequence = false;

    TensorPtr tensor() const { return !isSequence && tensors.size() == 1 ? tensors.front() : nullptr; }
};

using Data = std::vector<Datum>;

// Runs the graph as it is written, on ONNX Runtime's CPU provider in a worker, once for each set of inputs.
// Large results stay in a temporary file.
std::vector<Data> runModel(const Model& model, std::span<const Data> feeds, Workers& workers,
                           const Progress& progress);

extern const Service kRun;

}  // namespace scalpel
