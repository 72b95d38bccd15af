#pragma once

#include "core/rewrite/draft.h"

namespace scalpel {

// "Simplified: 946 to 497 nodes, 438 MB to 437 MB of weights."
void reportChange(Draft& draft, std::string_view done, const ModelIndex& before);

using OperatorCounts = std::map<std::string, size_t>;

// "12 Gelu, 25 LayerNormalization"
std::string listCounts(const OperatorCounts& counts);

// The descriptions of nodes, by the reason that a pass has for leaving them, such as "it is random".
using LeftAlone = std::map<std::string, std::vector<std::string>>;

// "Left Conv 'a' and 3 more alone: it is random.", where `how` is "alone".
void reportLeft(Draft& draft, const LeftAlone& nodes, std::string_view how);

}  // namespace scalpel
