#include "core/rewrite/splice.h"

#include <algorithm>
#include <set>

#include "core/model/renaming.h"

namespace scalpel {
namespace {

bool defines(const Fragment::Part& part, const std::string& name) {
    if (const Node* node = std::get_if<Node>(&part)) return std::ranges::contains(node->outputs, name);
    return std::get<TensorPtr>(part)->name == name;
}

// Also what its subgraphs read, whether from outside or not.
StringList allReads(const Node& node) {
    StringList reads = node.inputs;
    for (const Attribute& attribute : node.attributes) {
        if (!attribute.graph) continue;
        for (const NodePtr& inner : attribute.graph->nodes) reads.append_range(allReads(*inner));
    }
    return reads;
}

void collectNeeded(const Fragment& fragment, const std::string& name, std::set<std::string>& visited,
                   Fragment& needed) {
    if (name.empty() || !visited.insert(name).second) return;
    const auto part =
        std::ranges::find_if(fragment.parts, [&](const Fragment::Part& each) { return defines(each, name); });
    if (part == fragment.parts.end()) return;
    if (const Node* node = std::get_if<Node>(&*part)) {
        visited.insert_range(node->outputs);
        for (const std::string& input : allReads(*node)) collectNeeded(fragment, input, visited, needed);
    }
    needed.parts.push_back(*part);
}

class BranchInliner {
public:
    explicit BranchInliner(Draft& draft) : draft_(draft), index_(draft.index()) {
        for (const Value& value : index_.values()) ++tensorsNamed_[value.name];
        for (const IndexedNode& entry : index_.nodes()) ++nodesNamed_[entry.node->name];
    }

    void inlineBranch(ScopeRef ref) {
        const Scope& branch = index_.scope(ref);
        Renames renames;
        std::vector<Node> copies = bindResults(ref, renames);
        renameClashes(*branch.graph, renames);

        Fragment fragment = copyOf(*branch.graph, renames);
        for (Node& copy : copies) {
            rename(copy.inputs[0], renames);
            fragment.parts.emplace_back(std::move(copy));
        }
        splice(draft_, std::array{branch.owner}, std::move(fragment));
        moveDeclarations(ref, renames);
    }

private:
    // The branch's results get the names of the If's. Returns an Identity for each that cannot.
    std::vector<Node> bindResults(ScopeRef ref, Renames& renames) {
        const Scope& branch = index_.scope(ref);
        const Node& owner = *index_.node(branch.owner).node;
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
        return copies;
    }

    void renameClashes(const Graph& graph, Renames& renames) {
        const auto makeUnique = [&](const std::string& name) {
            if (!name.empty() && tensorsNamed_[name] > 1 && !renames.contains(name))
                renames[name] = draft_.freshName(name);
        };
        for (const TensorPtr& tensor : graph.initializers) makeUnique(tensor->name);
        for (const NodePtr& node : graph.nodes) std::ranges::for_each(node->outputs, makeUnique);
    }

    Fragment copyOf(const Graph& graph, const Renames& renames) {
        Fragment fragment;
        for (const TensorPtr& source : graph.initializers) {
            std::string name = source->name;
            rename(name, renames);
            fragment.parts.emplace_back(withName(source, name));
        }
        for (const NodePtr& source : graph.nodes) {
            Node node = renamed(*source, renames);
            if (!node.name.empty() && nodesNamed_[source->name] > 1) node.name = draft_.freshName(node.name);
            fragment.parts.emplace_back(std::move(node));
        }
        return fragment;
    }

    // After a custom operator, these are the only record of a type.
    void moveDeclarations(ScopeRef ref, const Renames& renames) {
        const Scope& branch = index_.scope(ref);
        for (ValueInfo info : branch.graph->valueInfos) {
            const ValueRef own = index_.lookUpOwn(ref, info.name);
            if (own == kNone || index_.value(own).isOutput) continue;
            rename(info.name, renames);
            draft_.graph(branch.parent).valueInfos.push_back(std::move(info));
        }
    }

    Draft& draft_;
    const ModelIndex& index_;
    std::unordered_map<std::string_view, int> tensorsNamed_;
    std::unordered_map<std::string_view, int> nodesNamed_;
};

}  // namespace

void splice(Draft& draft, std::span<const NodeRef> nodes, Fragment fragment) {
    const ModelIndex& index = draft.index();
    const NodeRef last = nodes.back();
    Builder before(draft, beforeNode(index, last));
    Builder after(draft, afterNode(index, last));
    bool hasHeir = false;
    for (Fragment::Part& part : fragment.parts) {
        Node* node = std::get_if<Node>(&part);
        if (!node) {
            const TensorPtr& constant = std::get<TensorPtr>(part);
            const ValueRef old = index.lookUp(index.node(last).scope, constant->name);
            before.define(constant, old != kNone && index.value(old).isOutput);
        } else if (node->id == index.node(last).node->id) {
            draft.node(last) = std::move(*node);
            hasHeir = true;
        } else if (hasHeir) {
            after.add(std::move(*node));
        } else {
            before.add(std::move(*node));
        }
    }
    for (const NodeRef old : nodes) {
        if (old != last || !hasHeir) draft.remove(old);
    }
}

Fragment partsNeededFor(const Fragment& fragment, const StringList& results) {
    Fragment needed;
    std::set<std::string> visited;
    for (const std::string& result : results) collectNeeded(fragment, result, visited, needed);
    return needed;
}

void forgetResultTypes(Draft& draft, NodeRef node) {
    const IndexedNode& entry = draft.index().node(node);
    std::erase_if(draft.graph(entry.scope).valueInfos, [&](const ValueInfo& info) {
        return std::ranges::contains(entry.node->outputs, info.name);
    });
}

void inlineBranches(Draft& draft, std::span<const ScopeRef> branches) {
    if (branches.empty()) return;
    BranchInliner inliner(draft);
    for (const ScopeRef branch : branches) inliner.inlineBranch(branch);
}

}  // namespace scalpel
