#pragma once

#include "core/model/model.h"

namespace scalpel {

// Gets a name from a function's body, and returns one that nothing has yet.
using FreshName = std::function<std::string(const std::string&)>;

// The nodes that a call stands for: the function's body, with the call's inputs, outputs and attributes. All
// other tensors get fresh names, also in subgraphs. The nodes have new ids, and the names of the body's.
std::vector<Node> instantiate(const Function& function, const Node& call, const FreshName& freshName);

}  // namespace scalpel
