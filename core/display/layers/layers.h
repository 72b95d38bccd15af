#pragma once

#include "core/model/index.h"

// Groups the nodes of a graph as a paper's figure would: by the modules that they were exported from, or else
// by what repeats.

namespace scalpel {

struct Layer {
    std::string key;             // With the graph's address. It outlives a snapshot.
    std::string name;            // Relative to its parent: "self_attn", or for a stack "layers × 30".
    std::string path;            // "model/layers.0/self_attn"
    std::string type;            // Its class, if the file has that.
    std::string oddity;          // "differs" for a member of a stack, and "1 differs" for that stack.
    std::string summary;         // What it mostly holds: "layers × 4", or "9 MatMul, 5 Conv".
    int parent = -1;             // It comes earlier in the list.
    std::vector<NodeRef> nodes;  // Also those of the layers inside it.
    size_t operatorCount = 0;    // Without Constants, Q and DQ.
    bool opensByDefault = true;
    bool isStack = false;
    bool isBookkeeping = false;  // It only computes shapes and masks.
};

struct NamedModules;

struct Layers {
    std::vector<Layer> all;
    std::vector<int> innermost;  // By NodeRef, or -1.
    // In a large graph, the names of the modules that are only one node and stand among closed layers.
    std::unordered_map<NodeRef, std::string> roles;
    std::shared_ptr<const NamedModules> named;  // What the nodes' names said, for the next edit.
};

// A small graph opens flat. Of a large one, only a layer that holds much of it, and far more than those
// beside it, is open, and no stack is.
// The `earlier` layers are those of the same graph in `earlierIndex`.
Layers findLayers(const ModelIndex& index, ScopeRef scope, const Layers* earlier = nullptr,
                  const ModelIndex* earlierIndex = nullptr);

}  // namespace scalpel
