#pragma once

#include "core/display/layers/layers.h"
#include "core/proof/inputs.h"
#include "core/workflow/profile_files.h"

namespace scalpel {

// Of a node without its subgraphs, or of a layer with all that is in it.
struct Cost {
    uint64_t parameters = 0;
    std::optional<uint64_t> macs = 0;             // These two are nothing where a shape is not known.
    std::optional<uint64_t> activationBytes = 0;  // Of the results.
    std::optional<double> microseconds;
    std::optional<double> ownValue;
};

struct Profile {
    SnapshotPtr snapshot;
    std::vector<Cost> nodes;  // By NodeRef. A function's cost is that of its calls.
    std::vector<std::map<ValueRef, uint64_t>> weights;
    Cost total;
    std::optional<double> latency;  // In microseconds, with ONNX Runtime's default optimisations.
    std::map<std::string, Integers> inputShapes;
    Report report;

    // With their subgraphs. A weight counts once, and what is not known is left out.
    Cost sumOf(std::span<const NodeRef> members) const;
};

struct ProfileRequest {
    InputSpec inputs;
    std::vector<Path> files;  // With any, the model is not run.
    bool optimises = false;   // Time the nodes after ONNX Runtime's fusions. A quantised model always is.
};

Profile profileModel(const SnapshotPtr& snapshot, const ProfileRequest& request, const Progress& progress);

// "25.5 M parameters, 4.09 G multiply-accumulates, 106 MB of activations, 31 ms."
std::string summarise(const Profile& profile);

std::string formatAmount(uint64_t count);  // 940, 25.5 k, 4.09 G

}  // namespace scalpel
