#pragma once

#include "core/rewrite/draft.h"

// Changes who reads what, also inside subgraphs. The rule throughout: an output of the model keeps its name.

namespace scalpel {

// Has these readers read the tensor of that name.
void rewire(Draft& draft, std::span<const Use> uses, std::string_view name);

// Has all that reads `from`, and each graph that returns it, take `to`. Fails if a reader cannot see that.
void rewireAll(Draft& draft, ValueRef from, ValueRef to);

// Has a graph return `value` at `position`, by way of an Identity if the name requires it.
void rewireGraphOutput(Draft& draft, ScopeRef scope, size_t position, ValueRef value);

// Fails unless the value's name means that value in `scope`.
void requireSeenFrom(const ModelIndex& index, ScopeRef scope, ValueRef value);

// A gap in a tensor's way to its readers. The caller fills it with nodes that lead from one name to the
// other.
struct Gap {
    std::string source;
    std::string result;
};

// Before some readers only. The result is called `wanted`, or like it.
Gap openGapBefore(Draft& draft, ValueRef value, std::span<const Use> readers, const std::string& wanted);

// Right after the value's producer, whose result is then called `wanted`, or like it. All that reads or
// returns the value keeps the name.
Gap openGapAfterProducer(Draft& draft, ValueRef value, const std::string& wanted);

// Whether the producer of `source` can make the graph output `output` itself, if the node between them goes.
bool canMakeOutput(const ModelIndex& index, ValueRef source, ValueRef output);

// Each of these does more than the one before it. The caller sees to it that the name is free.
void renameResult(Draft& draft, ValueRef value, const std::string& name);   // In its producer.
void renameInNodes(Draft& draft, ValueRef value, const std::string& name);  // In its readers too.
void renameValue(Draft& draft, ValueRef value, const std::string& name);  // In declarations and weights too.

// Whether a subgraph at any depth below `scope` has a value of its own by this name.
bool isDefinedInside(const ModelIndex& index, ScopeRef scope, std::string_view name);

// Commits, and stores the nodes of each graph in order again if they were in `before`. Fails on a new cycle.
void restoreOrder(Draft& draft, const ModelIndex& before);

}  // namespace scalpel
