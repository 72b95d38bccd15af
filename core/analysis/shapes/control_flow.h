#pragma once

#include "core/analysis/shapes/fact.h"
#include "core/model/index.h"

namespace scalpel {

// Infers a subgraph from the facts of its inputs, and returns those of its outputs.
using InferBody = std::function<std::vector<FactPtr>(ScopeRef body, std::span<const Fact> arguments)>;

// The outputs of If, Loop, Scan or SequenceMap. Every subgraph is inferred, whatever the operator.
std::vector<Fact> inferControlFlow(const ModelIndex& index, NodeRef node, const Operands& in,
                                   const std::string& id, const InferBody& inferBody);

// Whether to go round a loop until it settles. Each level of nesting multiplies the cost of that, so deeper
// loops assume the worst at once.
bool isWorthIterating(const ModelIndex& index, ScopeRef body);

}  // namespace scalpel
