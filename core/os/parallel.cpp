#include "core/os/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace scalpel {

void forEachInParallel(size_t count, const std::function<void(size_t)>& work) {
    std::atomic<size_t> next = 0;
    const auto takeTurns = [&] {
        try {
            for (size_t number = next++; number < count; number = next++) work(number);
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min<size_t>(std::thread::hardware_concurrency(), count))
        helpers.push_back(std::async(std::launch::async, takeTurns));
    takeTurns();
    for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace scalpel
