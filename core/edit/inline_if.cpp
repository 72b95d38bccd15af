#include "core/edit/inline_if.h"

#include <algorithm>

#include "core/edit/constants.h"
#include "core/model/renaming.h"

namespace scalpel {
namespace {

class Inliner {
public:
    explicit Inliner(Draft& draft) : draft_(draft), index_(draft.index()) {
        for (const Value& value : index_.values()) ++tensorsNamed_[value.name];
        for (const IndexedNode& entry : index_.nodes()) ++nodesNamed_[entry.node->name];
    }

    void inlineBranch(ScopeRef ref) {
        const Scope& branch = index_.scope(ref);
        const Node& owner = *index_.node(branch.owner).node;
        Renames renames;
        std::vector<Node> copies;
        for (size_t i = 0; i < std::min(branch.outputs.size(), owner.outputs.size()); ++i) {
            const Value& result = index_.value(branch.outputs[i]);
            const std::string& name = owner.outputs[i];
            const bool isMadeHere = result.scope == ref && result.producer != kNone;
            // A nested subgraph that defines the If's output name would come to shadow it.
            const bool isFree = tensorsNamed_[name] == 1;
            if (name.empty() || (isMadeHere && isFree && renames.emplace(result.name, name).second)) continue;
            copies.push_back({.op = "Identity", .inputs = {std::string(result.name)}, .outputs = {name}});
        }
        const auto makeUnique = [&](const std::string& name) {
            if (!name.empty() && tensorsNamed_[name] > 1 && !renames.contains(name))
                renames[name] = draft_.freshName(name);
        };
        for (const TensorPtr& tensor : branch.graph->initializers) makeUnique(tensor->name);
        for (const NodePtr& node : branch.graph->nodes) std::ranges::for_each(node->outputs, makeUnique);

        for (const TensorPtr& source : branch.graph->initializers) {
            std::string name = source->name;
            rename(name, renames);
            addConstant(draft_, branch.owner, withName(source, name), false);
        }
        for (const NodePtr& source : branch.graph->nodes) {
            Node node = renamed(*source, renames);
            if (!node.name.empty() && nodesNamed_[source->name] > 1) node.name = draft_.freshName(node.name);
            draft_.insertAfter(branch.owner, std::move(node));
        }
        for (Node& copy : copies) {
            rename(copy.inputs[0], renames);
            draft_.insertAfter(branch.owner, std::move(copy));
        }
        // After a custom operator, these are the only record of a type.
        for (ValueInfo info : branch.graph->valueInfos) {
            if (!branch.names.contains(info.name) || index_.value(branch.names.at(info.name)).isOutput)
                continue;
            rename(info.name, renames);
            draft_.graph(branch.parent).valueInfos.push_back(std::move(info));
        }
        draft_.remove(branch.owner);
    }

private:
    Draft& draft_;
    const ModelIndex& index_;
    std::unordered_map<std::string_view, int> tensorsNamed_;
    std::unordered_map<std::string_view, int> nodesNamed_;
};

}  // namespace

void inlineBranches(Draft& draft, std::span<const ScopeRef> branches) {
    if (branches.empty()) return;
    Inliner inliner(draft);
    for (const ScopeRef branch : branches) inliner.inlineBranch(branch);
}

}  // namespace scalpel
