#pragma once

#include <expected>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "core/base/format.h"

// Inside core, a step that cannot go on throws Failure. The functions that the window and the commands
// call wrap their work in attempt() and return a Result.

namespace scalpel {

enum class ErrorKind {
    Failed,
    Cancelled,
    WorkerDied,
    TimedOut,
    WeightsUnavailable,
    NotSent,  // A model did not reach the runtime, which therefore has no opinion of it.
    Unmet,    // The request was understood, and the answer is no.
};

struct Error {
    std::string message;
    ErrorKind kind = ErrorKind::Failed;
};

template <class T>
using Result = std::expected<T, Error>;

class Failure : public std::runtime_error {
public:
    explicit Failure(const std::string& message, ErrorKind kind = ErrorKind::Failed)
        : std::runtime_error(message), kind_(kind) {}
    ErrorKind kind() const { return kind_; }

private:
    ErrorKind kind_;
};

template <class... Args>
[[noreturn]] void fail(std::format_string<Args...> format, Args&&... args) {
    throw Failure(formatted(format, std::forward<Args>(args)...));
}

template <class Work>
auto attempt(const Work& work) -> Result<decltype(work())> {
    try {
        if constexpr (std::is_void_v<decltype(work())>) {
            work();
            return {};
        } else {
            return work();
        }
    } catch (const Failure& failure) {
        return std::unexpected(Error{failure.what(), failure.kind()});
    } catch (const std::bad_alloc&) {
        return std::unexpected(Error{"There is not enough memory."});
    } catch (const std::exception& exception) {
        return std::unexpected(Error{exception.what()});
    }
}

// The inverse of attempt().
template <class T>
T orThrow(Result<T> result) {
    if (!result) throw Failure(result.error().message, result.error().kind);
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace scalpel
