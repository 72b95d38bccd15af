#pragma once

#include "core/analysis/target/target.h"
#include "core/model/calls.h"

namespace scalpel {

// Why the target refuses this node. Of several forms of its operator, the nearest is reported.
Problems judgeNode(const Shapes& shapes, const Calls& calls, const Target& target, NodeRef node);

// Its name in a table. Empty if the type is not known.
std::string typeNameOf(const Fact& fact);

std::string toString(const Limits& limits);  // "4", "9 to 24"

}  // namespace scalpel
