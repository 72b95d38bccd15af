#include "core/worker/workers.h"

#include <algorithm>

#include "core/os/process.h"

// A request is the service's name, a newline and its input. A reply is a status byte and the output.

namespace scalpel {
namespace {

constexpr char kAnswered = '+';
constexpr char kFailed = '-';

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
    auto process = take(service);
    std::optional<std::string> reply;
    {
        const std::stop_callback onCancel(progress.stop, [&] { process->kill(); });
        if (process->channel().send(std::format("{}\n{}", service.name, request))) {
            reply = process->channel().receive();
        }
    }
    progress.throwIfCancelled();
    if (!reply) {
        throw Failure(
            std::format("The worker process for {} stopped ({}).", service.name, process->causeOfDeath()),
            ErrorKind::WorkerDied);
    }
    {
        const std::scoped_lock lock(mutex_);
        idle_.push_back({std::move(process), service.name});
    }
    if (!reply->starts_with(kAnswered)) throw Failure(reply->substr(1));
    return reply->substr(1);
}

int serve(std::span<const Service> services) {
    const auto parent = Channel::toParent();
    while (const auto request = parent->receive()) {
        const auto reply = attempt([&] {
            const size_t newline = request->find('\n');
            const std::string_view name = std::string_view(*request).substr(0, newline);
            const auto service = std::ranges::find(services, name, &Service::name);
            if (service == services.end()) fail("The worker has no service for {}.", name);
            return service->answer(request->substr(newline + 1));
        });
        if (!parent->send(reply ? kAnswered + *reply : kFailed + reply.error().message)) break;
    }
    return 0;
}

}  // namespace scalpel
