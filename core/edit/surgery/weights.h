#pragma once

#include <cstdint>

namespace scalpel {

// A larger weight is replaced from a file, since each edit of its values keeps a copy for undo.
inline constexpr uint64_t kMostEditedValues = 65'536;

}  // namespace scalpel
