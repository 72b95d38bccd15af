#pragma once

#include "core/model/blob.h"

namespace scalpel {

// Reads both in pieces, and only as far as they agree.
bool haveSameBytes(const Blob& a, const Blob& b);

}  // namespace scalpel
