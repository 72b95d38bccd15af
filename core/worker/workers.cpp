#include "core/worker/workers.h"

#include <algorithm>

#include "core/os/process.h"

// A request is the input, a newline and the service's name. A reply is the output and a status byte. In this
// order, neither side has to copy a large body.

namespace scalpel {
namespace {

constexpr std::string_view kAnswered = "+";
constexpr std::string_view kFailed = "-";

}  // namespace

Workers::Workers(Path program) : program_(std::move(program)) {}
Workers::~Workers() = default;

std::unique_ptr<ChildProcess> Workers::take(const Service& service) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(idle_, [](const Idle& idle) { return !idle.process->isRunning(); });
    if (idle_.empty()) return std::make_unique<ChildProcess>(program_, std::string(kWorkerArgument));
    // A worker that has given this service before has its library set up.
    auto chosen = std::ranges::find(idle_, service.name, &Idle::lastService);
    if (chosen == idle_.end()) --chosen;
    auto process = std::move(chosen->process);
    idle_.erase(chosen);
    return process;
}

std::string Workers::call(const Service& service, std::string_view request, const Progress& progress) {
    progress.throwIfCancelled();
    return WorkerLease(*this, service).call(request, progress);
}

WorkerLease::WorkerLease(Workers& workers, const Service& service)
    : workers_(workers), service_(service), process_(workers.take(service)) {}

WorkerLease::~WorkerLease() {
    const std::scoped_lock lock(workers_.mutex_);
    if (process_) workers_.idle_.push_back({std::move(process_), service_.name});
}

std::string WorkerLease::call(std::string_view request, const Progress& progress) {
    progress.throwIfCancelled();
    if (!process_)
        throw Failure(formatted("The worker process for {} is gone.", service_.name), ErrorKind::WorkerDied);
    // Unless it answers, it goes with this call.
    auto process = std::move(process_);
    std::optional<std::string> reply;
    {
        const std::stop_callback onCancel(progress.stop, [&] { process->kill(); });
        if (process->channel().send(request, formatted("\n{}", service_.name))) {
            const auto timeout = progress.timeout ? progress.timeout : service_.timeout;
            if (timeout && !process->channel().waitForMessage(*timeout))
                throw Failure(
                    formatted("The worker process for {} gave no answer within {}.", service_.name, *timeout),
                    ErrorKind::TimedOut);
            reply = process->channel().receive();
        }
    }
    progress.throwIfCancelled();
    if (!reply) {
        throw Failure(
            formatted("The worker process for {} stopped ({}).", service_.name, process->causeOfDeath()),
            ErrorKind::WorkerDied);
    }
    process_ = std::move(process);
    const bool isAnswered = reply->ends_with(kAnswered);
    reply->pop_back();
    if (!isAnswered) throw Failure(*reply);
    return std::move(*reply);
}

int serve(std::span<const Service> services) {
    const auto parent = Channel::toParent();
    while (auto request = parent->receive()) {
        const auto reply = attempt([&] {
            const size_t newline = request->rfind('\n');
            const std::string name = request->substr(newline + 1);
            request->resize(newline);
            const auto service = std::ranges::find(services, name, &Service::name);
            if (service == services.end()) fail("The worker has no service for {}.", name);
            return service->answer(*request);
        });
        if (!parent->send(reply ? *reply : reply.error().message, reply ? kAnswered : kFailed)) break;
    }
    return 0;
}

}  // namespace scalpel
