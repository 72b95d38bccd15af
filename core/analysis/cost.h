#pragma once

#include <functional>
#include <map>

#include "core/analysis/shapes/fact.h"
#include "core/model/index.h"

// What a node costs, as far as that follows from shapes.

namespace scalpel {

using DimsOf = std::function<std::optional<Integers>(ValueRef)>;

// Of convolutions, matrix products, attention and recurrent layers, without their biases, as PyTorch counts.
// Any other node has 0. Nothing if a shape that it takes is not known.
std::optional<uint64_t> countMacs(const IndexedNode& entry, const DimsOf& dimsOf);

// The weights that a node computes with, each with its number of parameters. They may reach it by way of
// nodes that only unpack or turn them, and those have none. Sizes, single numbers and scales are none either.
std::map<ValueRef, uint64_t> findParameters(const ModelIndex& index, NodeRef node);

}  // namespace scalpel
