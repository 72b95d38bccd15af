#pragma once

#include "core/model/calls.h"
#include "core/target/target.h"

namespace scalpel {

// What is worked out once for all nodes.
struct JudgedModel {
    const Shapes& shapes;
    Calls calls;
    std::vector<bool> isConstant;  // See findConstants().
};

// Why the target refuses this node. Of several forms of its operator, the nearest is reported.
Problems judgeNode(const JudgedModel& model, const Target& target, NodeRef node);

// Its name in a table. Empty if the type is not known.
std::string typeNameOf(const Fact& fact);

std::string toString(const Limits& limits);  // "4", "9 to 24"

}  // namespace scalpel
