#pragma once

#include "core/proof/inputs.h"
#include "core/proof/pairing.h"
#include "core/proof/run_record.h"

// How two models get the same inputs, although an edit may have renamed, retyped, resized or moved those.

namespace scalpel {

struct SharedInputs {
    std::vector<Data> reference;  // Several, if the reference takes only a part of the batch at a time.
    Data later;
};

struct SharedInputSets {
    std::vector<SharedInputs> sets;
    InputOrigin origin;  // Of the inputs of both models.
    // Made up for the reference alone. The later model may have other values for them built in.
    std::vector<std::string> guessed;
};

// The files may be for either model.
SharedInputSets shareInputs(const SnapshotPtr& reference, const SnapshotPtr& later, const Pairing& pairing,
                            const InputSpec& spec, Report& report, const Progress& progress);

// The results of those parts as one. Nothing if that cannot be like `whole`.
std::optional<Datum> joinBatches(const Data& parts, const Datum& whole);

}  // namespace scalpel
