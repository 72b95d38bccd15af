#pragma once

#include "core/proof/difference.h"
#include "core/proof/inputs.h"
#include "core/proof/latency.h"
#include "core/proof/size_gauge.h"

namespace scalpel {

struct Comparison {
    struct Output {
        std::string name;
        Difference difference;
        std::string counterpart;  // The reference's tensor that it was held against, if there is one.
    };

    std::vector<Output> outputs;
    // For the outputs that the reference lacks: the last tensors before them that both models have.
    std::vector<Output> lastShared;
    std::vector<std::string> leftOut;  // The reference's outputs that were not compared, and need not be.
    std::string failure;               // Of a run.
    std::string loadFailure;           // With ONNX Runtime's default optimisations.
    Report report;

    // What the verdict rests on. The sizes are read only if the later model has bounds.
    InputOrigin inputs;
    Tolerance tolerance;
    std::vector<SizeReading> sizes;

    // These three are of the later model. The last two are filled if something differs.
    NodeRef failedNode = kNone;
    ValueRef firstDivergence = kNone;
    std::map<ValueRef, Difference> inner;

    std::optional<std::array<ModelCost, 2>> costs;  // Of the reference, and of the later model.

    bool differs() const;
    // Something was compared, nothing differs, and the model loads.
    bool matches() const;
    // Every output of each model was held against one of the other.
    bool isComplete() const;
    // A bound binds, was not reached, or was tried on made-up inputs.
    bool leavesBoundsInDoubt() const;
    // The answer, and on further lines what it rests on.
    std::string verdict(const ModelIndex& later) const;
};

// The errors, and the reference's tensor if that has another name.
std::string describe(const Comparison::Output& output);

struct CompareOptions {
    InputSpec inputs;
    Tolerance tolerance;
    // An output of the reference that the other model lacks is a difference, unless that is cut before it.
    bool wantsAllOutputs = false;
    // If edits lead from one model to the other: every state, from the reference to the later model.
    std::vector<ModelPtr> history;
    bool triesLoading = true;
    bool measuresCost = false;
    bool measuresInner = false;  // Even if nothing differs.
};

// Each output of `later` against the same tensor of `reference`, on inputs that fit both. Where `later` was
// cut out of it, the reference computes the new inputs.
Comparison compareModels(const SnapshotPtr& reference, const SnapshotPtr& later,
                         const CompareOptions& options, const Progress& progress);

// Against the outputs that a test case has stored, with its own tolerance.
Comparison checkTestCase(const SnapshotPtr& snapshot, const Path& folder, const Progress& progress);

// For an edit that was to hold this signal-to-noise ratio. It saw only some sets, and ran them on other
// kernels.
inline Tolerance toleranceAfterSearch(double minSnr) {
    return {.minSnr = minSnr - 1};
}

// Wider if FP16 or BF16 is in play on one side only.
Tolerance usualTolerance(const Snapshot& reference, const Snapshot& later, const Progress& progress);

}  // namespace scalpel
