#pragma once

#include "core/proof/run_record.h"

namespace scalpel {

// What it takes to ship a model and to run it.
struct ModelCost {
    uint64_t bytes = 0;                  // With its external data.
    std::optional<double> microseconds;  // Nothing if it was not run.
};

// Runs the feed once to warm up, and then for up to half a second. Returns the microseconds of the fastest
// run, which other programs have disturbed least.
double timeRuns(Recorder& recorder, const Data& feed);

// The time is for all feeds together, with ONNX Runtime's default optimisations, on all cores.
ModelCost costOf(const SnapshotPtr& snapshot, std::span<const Data> feeds, const Provider& provider,
                 const Progress& progress);

std::string formatMicroseconds(double microseconds);  // 41 µs, 2.3 ms, 1.2 s

// "Size: 102 MB to 26 MB. Latency: 31 ms to 9.8 ms."
std::string describeChange(const ModelCost& before, const ModelCost& after);

}  // namespace scalpel
