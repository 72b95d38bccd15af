#pragma once

#include "core/analysis/snapshot.h"
#include "core/edit/rules/rule_set.h"

namespace scalpel {

struct RuleMatch {
    std::vector<NodeRef> nodes;    // Producers first.
    std::vector<NodeRef> removed;  // Without those whose results are still read from outside.
    std::vector<ValueRef> inputs;
    std::vector<ValueRef> outputs;
    std::vector<Attribute> attributes;  // Under the names that the pattern binds them to.
};

// The places where the pattern can be replaced, all at once. So no node that makes an output of one is a part
// of another.
std::vector<RuleMatch> findMatches(const Snapshot& snapshot, const Function& pattern,
                                   const Progress& progress);

std::string countedMatches(size_t count);  // 1 match, 2 matches

// "'a' to 'b'", by the results of its first and last node.
std::string describeSpan(const ModelIndex& index, const RuleMatch& match);

// The function as the model's opset has it. A failure's message is a clause.
Function atOpsetOf(const Snapshot& snapshot, const Function& function, const Progress& progress);

}  // namespace scalpel
