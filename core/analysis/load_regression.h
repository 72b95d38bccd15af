#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

struct LoadRegression {
    size_t step = 0;  // The one that leads from the state with this number to the next.
    std::string failure;
};

// `states` are a model and what each edit made of it. If ONNX Runtime cannot load the last with its default
// optimisations, this finds the step since which it cannot. There is none if it loads no state at all, as
// with the operators of another runtime. An error means that there is no verdict.
Result<std::optional<LoadRegression>> findLoadRegression(std::span<const ModelPtr> states, Workers& workers,
                                                         const Progress& progress);

}  // namespace scalpel
