#pragma once

#include <map>
#include <unordered_set>

#include "core/analysis/snapshot.h"
#include "core/base/arguments.h"
#include "core/base/report.h"

namespace scalpel {

class FreshNames;

// The changes that an edit makes to a snapshot, at any depth. They are addressed by that snapshot's numbers,
// and index(), shapes() and sizes() do not show them until commit().
class Draft {
public:
    Draft(SnapshotPtr base, const Progress& progress) : base_(std::move(base)), progress_(progress) {}

    const SnapshotPtr& snapshot() const { return base_; }
    const ModelIndex& index() const { return base_->index(); }
    const Shapes& shapes() const { return base_->shapes(progress_); }
    const Sizes& sizes() const { return base_->sizes(progress_); }
    const Progress& progress() const { return progress_; }

    // Each of these counts as a change. The graph comes without its nodes, and new ones come from a
    // Builder.
    Model& model();
    Graph& graph(ScopeRef scope);
    Node& node(NodeRef ref);
    void remove(NodeRef ref);
    void reorder(ScopeRef scope, std::vector<NodeRef> order);

    // `wanted`, or with a number added: a name that no tensor or node has, in any graph.
    std::string freshName(const std::string& wanted);

    // Makes the changes so far the new snapshot. Returns whether there were any.
    bool commit();

    // Records that an error kept a part of the edit from being made. The rest goes on.
    void skip(std::string message) { skipped.push_back(std::move(message)); }

    std::vector<std::string> skipped;
    std::string title;  // The step's name in the history, if there is a better one than the edit's.
    Report report;

private:
    friend class Builder;

    struct ScopeChanges {
        Graph graph;
        std::vector<NodePtr> first;
        std::optional<std::vector<NodeRef>> order;
    };

    struct NodeChanges {
        std::optional<Node> replacement;
        bool isRemoved = false;
        std::vector<NodePtr> before;
        std::vector<NodePtr> after;
    };

    void insertBefore(NodeRef ref, Node node);
    void insertAfter(NodeRef ref, Node node);
    void insertFirst(ScopeRef scope, Node node);
    ScopeChanges& changes(ScopeRef scope);
    NodeChanges& nodeChanges(NodeRef ref);
    GraphPtr build(ScopeRef scope, ScopeChanges changed);
    void attach(ScopeRef scope, GraphPtr graph);

    SnapshotPtr base_;
    const Progress& progress_;
    std::optional<Model> model_;
    std::map<ScopeRef, ScopeChanges> scopes_;
    std::unordered_map<NodeRef, NodeChanges> nodes_;
    std::shared_ptr<FreshNames> freshNames_;
};

}  // namespace scalpel
