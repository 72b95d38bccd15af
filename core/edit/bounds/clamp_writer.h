#pragma once

#include "core/rewrite/draft.h"

// Writes the nodes that findClamps() reads.

namespace scalpel {

struct ClampRequest {
    ValueRef tensor = kNone;
    Number bound = 0;
    std::vector<bool> elements;  // Which to clamp. Empty means all.
    std::vector<Use> readers;
    bool coversGraphOutputs = false;
};

// Both fail if the tensor's type cannot hold the bound.
void insertClamp(Draft& draft, const ClampRequest& request);
void changeClamp(Draft& draft, const Clamp& clamp, Number bound);

void removeClamp(Draft& draft, const Clamp& clamp);

}  // namespace scalpel
