#pragma once

#include "core/edit/edit.h"
#include "core/proof/compare.h"
#include "core/workflow/checking.h"

namespace scalpel {

struct FitRequest {
    Target target;
    std::optional<CompileRequest> compiler;  // Without it, the table has the last word.
};

// An edit that only the user can complete or allow.
struct Question {
    Edit edit;
    std::string reason;
};

struct Fitting {
    std::vector<EditOutcome> steps;  // Each with its reason.
    SnapshotPtr result;
    Verdict verdict;  // On the result.
    std::vector<Question> questions;

    bool fits() const { return countErrors(verdict.problems) == 0; }
};

// Applies the cures that need nobody's word, for as long as they take refusals away.
Fitting fitToTarget(const SnapshotPtr& snapshot, const FitRequest& request, const Progress& progress);

// Wider than the usual one: cures regroup sums, and over the layers of a language model that adds up to more.
Tolerance toleranceAfterCures(const Snapshot& before, const Snapshot& after, const Progress& progress);

}  // namespace scalpel
