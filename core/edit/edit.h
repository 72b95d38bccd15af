#pragma once

#include "core/edit/edit_kind.h"

namespace scalpel {

struct EditOutcome {
    SnapshotPtr snapshot;  // The one given, if the edit changed nothing.
    Edit edit;             // To record. It gives this result again, without the sample inputs.
    std::string title;
    Report report;
    std::vector<std::string> skipped;  // The errors that left a part undone. They are among the warnings too.
    std::string reason;                // If Scalpel chose the edit: the problem that it cures.
};

// Without `samples`, an edit that asks for them gets random inputs.
Result<EditOutcome> applyEdit(const SnapshotPtr& snapshot, const Edit& edit, const Progress& progress = {},
                              const Samples* samples = nullptr);

// One of a list. If that has several edits, the error names the step.
Result<EditOutcome> applyStep(const SnapshotPtr& snapshot, std::span<const Edit> edits, size_t step,
                              const Progress& progress = {}, const Samples* samples = nullptr);

// All or nothing.
Result<std::vector<EditOutcome>> applyEdits(SnapshotPtr snapshot, std::span<const Edit> edits,
                                            const Progress& progress = {}, const Samples* samples = nullptr);

// "x:float32:[batch,3]", as the edits read it.
std::string typedName(std::string_view name, const Type& type);

}  // namespace scalpel
