#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/os/file.h"

// Graphviz, ONNX's inference and checker, and ONNX Runtime can crash, exit or never return on a bad model.
// So they run in copies of this program: a cancel is a kill, and a crash is an error.

namespace scalpel {

class ChildProcess;

inline constexpr std::string_view kWorkerArgument = "--worker";

// A function that runs in a worker. The program lists every service in its call of serve().
struct Service {
    std::string_view name;
    std::string (*answer)(const std::string& request);
    std::optional<std::chrono::seconds> timeout;  // Unless the caller's Progress has its own.
};

// A library answers about one node in milliseconds, or else it is caught in a loop.
inline constexpr std::chrono::seconds kTimeoutForOneNode{10};

// A pool of worker processes, started when first needed. Any thread may call it.
class Workers {
public:
    explicit Workers(Path program);
    ~Workers();
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;

    // Throws the service's own Failure, or one of kind Cancelled, WorkerDied or TimedOut.
    std::string call(const Service& service, std::string_view request, const Progress& progress);

private:
    friend class WorkerLease;
    std::unique_ptr<ChildProcess> take(const Service& service);

    struct Idle {
        std::unique_ptr<ChildProcess> process;
        std::string_view lastService;
    };

    Path program_;
    std::mutex mutex_;
    std::vector<Idle> idle_;
};

// One worker for a series of calls, so that a service can keep something between them.
class WorkerLease {
public:
    WorkerLease(Workers& workers, const Service& service);
    ~WorkerLease();
    WorkerLease(const WorkerLease&) = delete;
    WorkerLease& operator=(const WorkerLease&) = delete;

    // As Workers::call(). Only after the service's own Failure is the worker still alive.
    std::string call(std::string_view request, const Progress& progress);
    bool isAlive() const { return process_ != nullptr; }

private:
    Workers& workers_;
    const Service& service_;
    std::unique_ptr<ChildProcess> process_;
};

// The main loop of a worker.
int serve(std::span<const Service> services);

}  // namespace scalpel
