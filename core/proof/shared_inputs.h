#pragma once

#include "core/proof/inputs.h"
#include "core/proof/trial.h"

// How two models get the same inputs, although an edit may have renamed, retyped, resized or moved those.

namespace scalpel {

// For each value of `later`, the same tensor in `reference`, or kNone.
std::vector<ValueRef> sameTensors(const ModelIndex& reference, const ModelIndex& later);

struct SharedInputs {
    std::vector<Data> reference;  // Several, if the reference takes only a part of the batch at a time.
    Data later;
};

std::vector<SharedInputs> shareInputs(const SnapshotPtr& reference, const SnapshotPtr& later,
                                      std::span<const ValueRef> same, const InputSpec& spec, Report& report,
                                      const Progress& progress);

// The results of those parts as one. Nothing if that cannot be like `whole`.
std::optional<Datum> joinBatches(const Data& parts, const Datum& whole);

}  // namespace scalpel
