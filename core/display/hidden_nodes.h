#pragma once

#include "core/analysis/shapes/shapes.h"

// A quantised model is drawn like its original: a Q/DQ pair is a mark on an edge, and the DQ of a weight is a
// row of its reader. So is an Identity of a weight.

namespace scalpel {

class HiddenNodes {
public:
    HiddenNodes(const ModelIndex& index, ScopeRef scope, bool showsQuantisers);

    bool hides(NodeRef node) const { return isHidden_[node]; }

    // For a result of a hidden node: the tensor or the weight that went in. Any other value is its own.
    ValueRef sourceOf(ValueRef value) const { return sources_[value] == kNone ? value : sources_[value]; }
    const std::vector<ValueRef>& results() const { return results_; }

private:
    std::vector<bool> isHidden_;     // By NodeRef.
    std::vector<ValueRef> sources_;  // By ValueRef.
    std::vector<ValueRef> results_;
};

// The Q or DQ that tells how the tensor is quantised: its producer, or else a reader. kNone if there is none.
NodeRef findQuantiserOf(const ModelIndex& index, ValueRef value);

// Its codes, scale, zero point and range, each with a caption.
std::vector<std::pair<std::string, std::string>> describeQuantiser(const Shapes& shapes, NodeRef node);

inline bool isQuantiserNode(const IndexedNode& entry) {
    return (entry.op == "QuantizeLinear" || entry.op == "DequantizeLinear") &&
           (entry.isStandard || entry.node->domain == kMicrosoftDomain);
}

}  // namespace scalpel
