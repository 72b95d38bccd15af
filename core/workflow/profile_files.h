#pragma once

#include <map>

#include "core/model/index.h"

// Reads what profilers and users have measured, and finds the nodes that it is about.

namespace scalpel {

struct NodeValues {
    std::map<NodeRef, double> byNode;
    double unplaced = 0;  // What belongs to no node.
    std::string largestUnplaced;
};

struct LoadedProfile {
    std::optional<NodeValues> times;  // Of one run, in microseconds.
    std::optional<NodeValues> ownValues;
};

// Each is ONNX Runtime's trace, trtexec's profile or layer information, or values by name.
LoadedProfile readProfileFiles(const ModelIndex& index, std::span<const Path> files);

// Of a Recorder's session.
NodeValues readOwnTrace(const ModelIndex& index, std::string_view trace);

}  // namespace scalpel
