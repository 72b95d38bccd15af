#pragma once

#include "core/model/index.h"

// Groups the nodes of a graph by the modules that they were exported from: by the scopes in their names, as
// in /encoder/layer.0/attention/MatMul, or by the metadata of PyTorch's newer exporter.

namespace scalpel {

struct Layer {
    std::string key;  // With the graph's address. It outlives a snapshot.
    std::string name;
    int parent = -1;             // It comes earlier in the list.
    std::vector<NodeRef> nodes;  // Also those of the layers inside it.
    size_t operatorCount = 0;    // Without Constants, Q and DQ.
    bool opensByDefault = true;
};

struct Layers {
    std::vector<Layer> all;
    std::vector<int> innermost;  // By NodeRef, or -1.
};

// A small graph opens flat. Of a large one, only the layers that hold much of it are open.
Layers findLayers(const ModelIndex& index, ScopeRef scope);

}  // namespace scalpel
