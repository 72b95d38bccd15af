#pragma once

#include "core/rewrite/rewriter.h"

namespace scalpel {

bool isElementwise(const Node& node);

// Whether broadcasting gives each row of a tensor of this rank the same part of the operand.
bool isSameForAllRows(const Exprs* operand, size_t rank);

// The nodes that lead from the rows that GatherNDs select to a result with as many rows.
struct RowFunction {
    std::vector<NodeRef> gathers;
    std::set<NodeRef> nodes;  // With those.
};

// Nothing unless each row of `result` depends on that row of the selections alone, however many there are.
// `indices` are what the GatherNDs select by.
std::optional<RowFunction> findRowFunction(const Rewriter& at, ValueRef indices, ValueRef result);

}  // namespace scalpel
