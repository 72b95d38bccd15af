#pragma once

#include "core/runtime/run.h"

namespace scalpel {

// What Polygraphy's --save-inputs writes: a list of objects from name to a .npy file in base 64.
std::vector<Data> readPolygraphyInputs(const Path& path);

}  // namespace scalpel
