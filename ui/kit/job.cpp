#include "ui/kit/job.h"

#include <atomic>

namespace scalpel {

// Joining here, before QObject's destructor, means that no thread posts to a dead object.
Job::~Job() {
    threads_.clear();
}

void Job::cancel() {
    for (std::jthread& thread : threads_) thread.request_stop();
}

void Job::launch(const QString& title, std::function<Completion(const Progress&)> task) {
    cancel();
    const uint64_t generation = ++generation_;
    isRunning_ = true;
    title_ = title;
    fraction_.reset();

    // It is looked at now and then, since showing each step of a quick job would take longer than the job.
    const auto reported = std::make_shared<std::atomic<double>>(-1);
    progressTimer_.disconnect(this);
    connect(&progressTimer_, &QTimer::timeout, this, [this, reported] {
        if (*reported < 0 || fraction_ == reported->load()) return;
        fraction_ = *reported;
        emit stateChanged();
    });
    progressTimer_.start(50);

    const auto slot = threads_.emplace(threads_.end());
    const auto finish = [this, generation, slot](const Completion& completion) {
        threads_.erase(slot);
        if (generation != generation_) return;
        isRunning_ = false;
        progressTimer_.stop();
        completion();
        emit stateChanged();
    };
    *slot = std::jthread([this, task = std::move(task), reported, finish](const std::stop_token& stop) {
        const auto listener = [&](double fraction) { *reported = fraction; };
        QMetaObject::invokeMethod(
            this, [finish, completion = task({stop, listener})] { finish(completion); },
            Qt::QueuedConnection);
    });
    emit stateChanged();
}

}  // namespace scalpel
