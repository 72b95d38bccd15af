#pragma once

#include "core/edit/draft.h"

namespace scalpel {

// Defines a constant under its own name: as an initializer where that is valid, and else as a Constant node.
void addConstant(Draft& draft, NodeRef after, const TensorPtr& tensor, bool isGraphOutput);
bool takesInitializer(const ModelIndex& index, ScopeRef scope, bool isGraphOutput);

}  // namespace scalpel
