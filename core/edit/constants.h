#pragma once

#include "core/edit/draft.h"

// Ways to define a constant.

namespace scalpel {

// As an initializer where that is valid, and else as a Constant node.
void addConstant(Draft& draft, NodeRef after, const TensorPtr& tensor, bool isGraphOutput);

// Before `reader`, under a new name that is made from the reader's and `role`. Returns that name.
std::string addOperand(Draft& draft, NodeRef reader, const TensorPtr& tensor, std::string_view role);

// At the start of a graph, under `wanted` or a name like it. Returns that name.
std::string addConstantFirst(Draft& draft, ScopeRef scope, const TensorPtr& tensor,
                             const std::string& wanted);

bool takesInitializer(const ModelIndex& index, ScopeRef scope, bool isGraphOutput);
void addInitializer(Draft& draft, ScopeRef scope, const TensorPtr& tensor);
Node constantNode(const TensorPtr& tensor);

}  // namespace scalpel
