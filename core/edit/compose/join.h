#pragma once

#include "core/rewrite/draft.h"

// Feeds inputs of a model from tensors of the same model.

namespace scalpel {

struct Join {
    std::string source;  // A tensor of the main graph.
    std::string input;
};

// Splits TENSOR=INPUT where both sides are known, since a name may hold an equals sign.
using IsKnown = std::function<bool(const std::string& source, const std::string& input)>;
std::optional<Join> splitJoin(const std::string& word, const IsKnown& isKnown);

// Whether every value of the first type may be one of the second.
bool mayFeed(const Type& source, const Type& input);

// The inputs go, and so do the outputs that feed them, unless those are kept. Commits. `shown` has the joins
// as the user knows them, for the messages.
void joinInputs(Draft& draft, std::span<const Join> joins, std::span<const Join> shown, bool keepsOutputs);

// Has all that reads or returns an input or a weight take `source`, and removes it.
void absorb(Draft& draft, ValueRef absorbed, ValueRef source);

}  // namespace scalpel
