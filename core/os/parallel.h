#pragma once

#include <functional>

namespace scalpel {

// Calls `work` once for each number below `count`, on all cores. The first exception ends it, and is passed
// on.
void forEachInParallel(size_t count, const std::function<void(size_t)>& work);

}  // namespace scalpel
