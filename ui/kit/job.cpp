#include "ui/kit/job.h"

#include <atomic>

namespace scalpel {

// Showing each step of a quick job would take longer than the job.
Job::Job(QObject* parent) : QObject(parent) {
    progressPause_.setSingleShot(true);
    progressPause_.setInterval(50);
    connect(&progressPause_, &QTimer::timeout, this, &Job::stateChanged);
}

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

    const auto showProgress = [this, generation](double fraction) {
        if (generation != generation_ || !isRunning_) return;
        fraction_ = fraction;
        if (!progressPause_.isActive()) progressPause_.start();
    };
    const auto slot = threads_.emplace(threads_.end());
    const auto finish = [this, generation, slot](const Completion& completion) {
        threads_.erase(slot);
        if (generation != generation_) return;
        isRunning_ = false;
        progressPause_.stop();
        completion();
        emit stateChanged();
    };
    *slot = std::jthread([this, task = std::move(task), showProgress, finish](const std::stop_token& stop) {
        std::atomic<int> lastPercent = -1;
        const auto listener = [&](double fraction) {
            const auto percent = static_cast<int>(100 * fraction);
            if (lastPercent.exchange(percent) != percent)
                QMetaObject::invokeMethod(this, showProgress, Qt::QueuedConnection, fraction);
        };
        QMetaObject::invokeMethod(
            this, [finish, completion = task({stop, listener})] { finish(completion); },
            Qt::QueuedConnection);
    });
    emit stateChanged();
}

}  // namespace scalpel
