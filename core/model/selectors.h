#pragma once

#include "core/model/index.h"

// Wherever names are listed, a word may select several: `*` stands for any text, and op:Softmax for the nodes
// with that operator, or their results. An exact name wins.

namespace scalpel {

inline constexpr std::string_view kOperatorSelector = "op:";

// The pattern covers the whole text, and only * is special in it.
bool matchesPattern(std::string_view pattern, std::string_view text);

// The same for a word that names operators, with or without op: before it.
bool matchesOperator(std::string_view word, std::string_view op);

bool isSelector(const ModelIndex& index, std::string_view word);

// By their operator, their name or that of a result. Only op: selects a Constant. There may be none.
std::vector<NodeRef> matchNodes(const ModelIndex& index, std::string_view selector);

// The one tensor that the word names, or those that it selects and that are eligible. A pattern passes over
// constants. Fails if there are none; `kind` says what is eligible.
using IsEligible = std::function<bool(ValueRef)>;
std::vector<ValueRef> selectValues(const ModelIndex& index, std::string_view word,
                                   const IsEligible& isEligible = {}, std::string_view kind = "tensor");

[[noreturn]] void failMatchingNothing(const ModelIndex& index, std::string_view selector,
                                      std::string_view kind);

}  // namespace scalpel
