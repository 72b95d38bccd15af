#pragma once

#include "core/edit/edit.h"

// A node is addressed by one of its results, or else by its name.

namespace scalpel {

NodeRef requireNode(const ModelIndex& index, std::string_view word);

// By addresses and selectors. At least one, all in one graph, producers first.
std::vector<NodeRef> requireNodes(const ModelIndex& index, const StringList& words);

// As requireNode() reads it.
std::string addressOfNode(const ModelIndex& index, NodeRef node);

// A tensor as a node of `scope` would name it, or by its address. Fails if that graph cannot see it.
ValueRef requireVisible(const ModelIndex& index, ScopeRef scope, std::string_view word);

// "Conv 'a'", or "3 nodes"
std::string describeNodes(const ModelIndex& index, std::span<const NodeRef> nodes);

}  // namespace scalpel
