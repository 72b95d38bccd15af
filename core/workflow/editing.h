#pragma once

#include "core/edit/edit.h"
#include "core/proof/compare.h"
#include "core/proof/samples.h"
#include "core/workflow/fitting.h"

namespace scalpel {

struct EditRequest {
    std::vector<Edit> edits;
    Samples samples;
    bool isStrict = false;     // Fail if an error makes a pass skip a part of the model.
    bool verifies = false;     // Compare the results with those of the original.
    bool checksResult = true;  // Ask whether the model is still valid, and still loads.
    std::optional<FitRequest>
        fit;  // After the edits, cure what this target refuses, and compare the results.
};

struct EditedModel {
    SnapshotPtr original;
    SnapshotPtr result;
    std::vector<Edit> edits;  // As a recipe records them.
    std::optional<Comparison> comparison;
    std::optional<Fitting> fitting;
    std::string damage;  // What a pass has broken. Such a model should not be saved.
    bool isKnownValid = false;
};

// Applies all edits or none, and judges the result. `tell` gets each report as soon as it is there.
EditedModel editAndVerify(const SnapshotPtr& original, const EditRequest& request,
                          const std::function<void(const Report&)>& tell, const Progress& progress);

}  // namespace scalpel
