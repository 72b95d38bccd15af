#pragma once

#include "core/display/diagram.h"

namespace scalpel {

// Takes over the items that an edit has left as they were, which saves wording and measuring them.
class EarlierItems {
public:
    EarlierItems(const Shapes& shapes, const DisplayOptions& options, EarlierDiagram earlier);

    // Adds the node's item with its wires and its box, or else returns false. It must be self-contained.
    bool copy(NodeRef node, Diagram& diagram) const;

private:
    int findItem(NodeRef node) const;

    const Shapes& shapes_;
    const Shapes* earlierShapes_ = nullptr;
    const Diagram* earlierDiagram_ = nullptr;
    std::vector<NodeRef> earlierNodes_;  // By NodeRef. Empty if nothing can be taken over.
};

// What holds the value if it is a weight or a constant, and otherwise null.
const void* storageOf(const ModelIndex& index, ValueRef value);

}  // namespace scalpel
