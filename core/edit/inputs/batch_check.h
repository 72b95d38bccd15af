#pragma once

#include "core/analysis/snapshot.h"
#include "core/runtime/run.h"

namespace scalpel {

struct BatchVerdict {
    // Inconclusive means that the model runs, but that mixed samples would not show in its results.
    enum class Kind : uint8_t { Same, Inconclusive, Untried };
    Kind kind = Kind::Untried;
    std::string message;
};

// Two random batches of the old size, and what the model gave for each before the edit.
class BatchCheck {
public:
    BatchCheck(SnapshotPtr before, std::span<const std::string> batchedInputs, int64_t oldSize,
               const Progress& progress);

    int64_t oldSize() const { return oldSize_; }

    // Runs the edited model on both batches at once. Fails unless that gives the two old results.
    BatchVerdict judge(const SnapshotPtr& edited) const;

private:
    std::vector<std::string> differingOutputs(const Data& together) const;

    SnapshotPtr before_;
    int64_t oldSize_;
    const Progress& progress_;
    Data joint_;
    Result<std::vector<Data>> apart_;
};

}  // namespace scalpel
