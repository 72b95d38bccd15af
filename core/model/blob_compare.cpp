#include "core/model/blob_compare.h"

#include <algorithm>
#include <utility>

namespace scalpel {

bool haveSameBytes(const Blob& a, const Blob& b) {
    constexpr uint64_t kLongestStep = 1 << 20;
    if (a.size() != b.size()) return false;
    uint64_t step = 4096;
    for (uint64_t done = 0; &a != &b && done < a.size();
         done += std::exchange(step, std::min(2 * step, kLongestStep))) {
        const uint64_t length = std::min(step, a.size() - done);
        if (a.bytes(done, length) != b.bytes(done, length)) return false;
    }
    return true;
}

}  // namespace scalpel
