#pragma once

#include "core/model/index.h"

// Makes a rule from some nodes of a model.

namespace scalpel {

// These nodes of one graph, producers first, as a pattern. Single numbers and short lists of integers must be
// the same in a match. Other constants are inputs, since each layer has its own weights.
Function patternLike(const ModelIndex& index, std::span<const NodeRef> nodes);

struct Substitute {
    enum class Kind : uint8_t { Operator, Snippet, Function };

    Kind kind = Kind::Snippet;  // Which starts as a copy of the pattern.
    std::string name;           // Of the operator or the function, after its domain if it has one.
};

// The text of a rules file.
std::string writeRule(const Function& pattern, const Substitute& substitute);

}  // namespace scalpel
