#pragma once

#include "core/edit/draft.h"

// Each of these defines a constant under its own name.

namespace scalpel {

// As an initializer where that is valid, and else as a Constant node.
void addConstant(Draft& draft, NodeRef after, const TensorPtr& tensor, bool isGraphOutput);

bool takesInitializer(const ModelIndex& index, ScopeRef scope, bool isGraphOutput);
void addInitializer(Draft& draft, ScopeRef scope, const TensorPtr& tensor);
Node constantNode(const TensorPtr& tensor);

}  // namespace scalpel
