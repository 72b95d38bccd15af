#pragma once

#include "core/analysis/snapshot.h"

namespace scalpel {

// A copy of a model in which every node has a name of its own, so that a compiler's words lead back to it.
class NamedNodes {
public:
    NamedNodes(SnapshotPtr snapshot, const Progress& progress);

    const Model& model() const { return *model_; }
    const ModelIndex& index() const { return snapshot_->index(); }  // Of the original.

    // By a node's name, which the compiler may have added to. Without a name, all nodes of the operator.
    // Without that too, the node that the message mentions.
    std::vector<NodeRef> locate(std::string_view name, std::string_view op, std::string_view message) const;

private:
    NodeRef longestMention(std::string_view text) const;

    SnapshotPtr snapshot_;
    ModelPtr model_;
    std::map<std::string, NodeRef, std::less<>>
        nodes_;  // By their names, and then by those of their results.
};

}  // namespace scalpel
