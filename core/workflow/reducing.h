#pragma once

#include "core/workflow/failure_tests.h"

namespace scalpel {

struct Reduction {
    FedModel smallest;
    std::string failure;  // Of that one.
    size_t checks = 0;
    Report report;
};

// After each check: the nodes of the model that was tried, and whether it failed in the same way.
using CheckListener = std::function<void(size_t nodes, bool fails)>;

// The fewest nodes that fail as the whole model does. Nothing if that passes.
std::optional<Reduction> reduceModel(const SnapshotPtr& snapshot, const InputSpec& inputs,
                                     const FailureTest& test, const CheckListener& onCheck,
                                     const Progress& progress);

// Writes the model, and beside it NAME.inputs.npz.
Report saveReduction(const Reduction& reduction, const Path& target, const Progress& progress);

}  // namespace scalpel
