#pragma once

#include "core/model/index.h"

namespace scalpel {

// Whether the Loop always runs as many rounds as its trip count says.
bool runsAllRounds(const ModelIndex& index, NodeRef loop);

}  // namespace scalpel
