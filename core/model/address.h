#pragma once

#include "core/model/index.h"

// An address names a tensor in a way that outlives a snapshot. In the main graph it is the tensor's name.
// Elsewhere it is "name@graph", since sibling subgraphs reuse names: "limit@y.then_branch".

namespace scalpel {

std::string addressOf(const ModelIndex& index, ValueRef value);

// Every tensor that the word could mean. A bare name also finds tensors outside the main graph.
std::vector<ValueRef> findValues(const ModelIndex& index, std::string_view word);

// The one tensor that the word means. Fails with the nearest names, or with the addresses to choose from.
ValueRef requireValue(const ModelIndex& index, std::string_view word);

// For each value of `now`, the one with the same address in `then`, or kNone.
std::vector<ValueRef> matchValues(const ModelIndex& now, const ModelIndex& then);

ScopeRef findScope(const ModelIndex& index, std::string_view address);

// "the main graph", "the then_branch of If 'choose'", "the function local.Norm"
std::string describeScope(const ModelIndex& index, ScopeRef scope);

}  // namespace scalpel
