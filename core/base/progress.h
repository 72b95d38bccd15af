#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "core/base/error.h"

namespace scalpel {

// How slow work tells how far it is, and learns that it is no longer wanted.
struct Progress {
    std::stop_token stop;
    std::function<void(double fraction)> listener;

    std::optional<std::chrono::seconds> timeout;  // For each answer of a worker.

    Progress within(std::chrono::seconds limit) const { return {stop, listener, limit}; }

    void throwIfCancelled() const {
        if (stop.stop_requested()) throw Failure("Cancelled.", ErrorKind::Cancelled);
    }

    void report(size_t done, size_t total) const {
        throwIfCancelled();
        if (listener && total > 0) listener(static_cast<double>(done) / static_cast<double>(total));
    }
};

}  // namespace scalpel
