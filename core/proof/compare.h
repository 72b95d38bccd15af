#pragma once

#include "core/proof/difference.h"
#include "core/proof/inputs.h"
#include "core/proof/trial.h"

namespace scalpel {

struct Comparison {
    struct Output {
        std::string name;
        Difference difference;
    };

    std::vector<Output> outputs;
    std::string failure;  // Of a run.
    Report report;
    // These three are of the later model. The last two are filled only if something differs.
    NodeRef failedNode = kNone;
    ValueRef firstDivergence = kNone;
    std::map<ValueRef, Difference> inner;

    bool differs() const;
    // Something was compared, and nothing differs.
    bool matches() const;
    std::string verdict(const ModelIndex& later) const;
};

struct CompareOptions {
    InputSpec inputs;
    Tolerance tolerance;
    bool wantsAllOutputs = false;  // An output of the reference that the other model lacks is a difference.
};

// Each output of `later` against the same tensor of `reference`, on inputs that fit both. Where `later` was
// cut out of it, the reference computes the new inputs.
Comparison compareModels(const SnapshotPtr& reference, const SnapshotPtr& later,
                         const CompareOptions& options, const Progress& progress);

// Against the outputs that a test case has stored, with its own tolerance.
Comparison checkTestCase(const SnapshotPtr& snapshot, const Path& folder, const Progress& progress);

// Wider if FP16 is in play on one side only.
Tolerance usualTolerance(const Snapshot& reference, const Snapshot& later, const Progress& progress);

}  // namespace scalpel
