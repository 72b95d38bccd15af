#pragma once

#include "core/model/model.h"
#include "core/worker/workers.h"

namespace scalpel {

// The first complaint of ONNX's full check, if it has one. No large weight is read. A check that runs out of
// time has no verdict, and gives an error.
Result<std::optional<std::string>> findInvalidity(const Model& model, Workers& workers,
                                                  const Progress& progress);

// The complaint about `edited`, unless there is one about `original` too. No verdict counts as no complaint.
std::optional<std::string> findNewInvalidity(const Model& edited, const Model& original, Workers& workers,
                                             const Progress& progress);

// The complaint as a warning for a save, which also says whether the model came that way.
std::optional<std::string> warnIfInvalid(const Model& edited, const Model& original, Workers& workers,
                                         const Progress& progress);

}  // namespace scalpel
