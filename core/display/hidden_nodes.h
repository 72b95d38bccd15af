#pragma once

#include <unordered_set>

#include "core/analysis/shapes/shapes.h"

// A quantised model is drawn like its original: a Q/DQ pair is a mark on an edge, and the DQ of a weight is a
// row of its reader. So is an Identity of a weight.

namespace scalpel {

class HiddenNodes {
public:
    HiddenNodes(const ModelIndex& index, ScopeRef scope, bool showsQuantisers);

    bool hides(NodeRef node) const { return nodes_.contains(node); }

    // For a result of a hidden node: the tensor or the weight that went in. Any other value is its own.
    ValueRef sourceOf(ValueRef value) const;
    const std::unordered_map<ValueRef, ValueRef>& sources() const { return sources_; }

private:
    std::unordered_set<NodeRef> nodes_;
    std::unordered_map<ValueRef, ValueRef> sources_;
};

// The Q or DQ that tells how the tensor is quantised: its producer, or else a reader. kNone if there is none.
NodeRef findQuantiserOf(const ModelIndex& index, ValueRef value);

// Its codes, scale, zero point and range, each with a caption.
std::vector<std::pair<std::string, std::string>> describeQuantiser(const Shapes& shapes, NodeRef node);

bool isQuantiserNode(const Node& node);

}  // namespace scalpel
