#pragma once

#include "core/edit/edit.h"

// What the edits by hand have in common. A node is addressed by one of its results, or else by its name.

namespace scalpel {

NodeRef requireNode(const ModelIndex& index, std::string_view word);

// At least one, all in one graph, producers first.
std::vector<NodeRef> requireNodes(const ModelIndex& index, const StringList& words);

// As requireNode() reads it.
std::string addressOfNode(const ModelIndex& index, NodeRef node);

// A tensor as a node of `scope` would name it, or by its address. Fails if that graph cannot see it.
ValueRef requireVisible(const ModelIndex& index, ScopeRef scope, std::string_view word);

// Has all that reads `from` read `to`. An output of the model keeps its name, by way of an Identity.
void joinReaders(Draft& draft, ValueRef from, ValueRef to);

// Has a graph return `value` at `position`.
void setGraphOutput(Draft& draft, ScopeRef scope, size_t position, ValueRef value);

// Puts a node right after the last definition of what it reads, which is all in or around `scope`.
void insertAfterInputs(Draft& draft, ScopeRef scope, std::span<const ValueRef> inputs, Node node);

// Commits, and stores the nodes of each graph in order again if they were in `before`. Fails on a new cycle.
void restoreOrder(Draft& draft, const ModelIndex& before);

// Commits, and removes the weights and Constants that the edit has left without a reader.
void removeOrphanedConstants(Draft& draft, const ModelIndex& before);

// "Conv 'a'", or "3 nodes"
std::string describeNodes(const ModelIndex& index, std::span<const NodeRef> nodes);

}  // namespace scalpel
