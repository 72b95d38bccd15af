#include "core/edit/node_address.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/model/address.h"
#include "core/model/selectors.h"
#include "core/rewrite/rewire.h"

namespace scalpel {

NodeRef requireNode(const ModelIndex& index, std::string_view word) {
    if (findValues(index, word).empty()) {
        for (NodeRef ref = 0; ref < std::ssize(index.nodes()); ++ref) {
            if (!word.empty() && index.node(ref).node->name == word) return ref;
        }
    }
    const NodeRef producer = index.value(requireValue(index, word)).producer;
    if (producer == kNone) fail("No node makes {}.", quote(word));
    return producer;
}

std::vector<NodeRef> requireNodes(const ModelIndex& index, const StringList& words) {
    std::set<NodeRef> chosen;
    for (const std::string& word : words) {
        const std::vector<NodeRef> meant =
            isSelector(index, word) ? matchNodes(index, word) : std::vector{requireNode(index, word)};
        if (meant.empty()) failMatchingNothing(index, word, "node");
        chosen.insert_range(meant);
    }
    if (chosen.empty()) fail("No node is given.");
    std::vector<NodeRef> nodes = index.scope(index.node(*chosen.begin()).scope).order;
    std::erase_if(nodes, [&](NodeRef node) { return !chosen.contains(node); });
    if (nodes.size() != chosen.size()) fail("The nodes must all be in one graph.");
    return nodes;
}

std::string addressOfNode(const ModelIndex& index, NodeRef node) {
    for (const ValueRef output : index.node(node).outputs) {
        if (output != kNone && index.lookUp(index.node(node).scope, index.value(output).name) == output)
            return addressOf(index, output);
    }
    return index.node(node).node->name;
}

ValueRef requireVisible(const ModelIndex& index, ScopeRef scope, std::string_view word) {
    const ValueRef near = index.lookUp(scope, word);
    const ValueRef value = near != kNone ? near : requireValue(index, word);
    requireSeenFrom(index, scope, value);
    return value;
}

std::string describeNodes(const ModelIndex& index, std::span<const NodeRef> nodes) {
    return nodes.size() == 1 ? describe(*index.node(nodes.front()).node) : counted(nodes.size(), "node");
}

}  // namespace scalpel
