#pragma once

#include <list>
#include <thread>

#include <QTimer>

#include "core/base/progress.h"

namespace scalpel {

// Runs slow work off the GUI thread. Starting new work cancels the old and drops its result.
class Job : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~Job() override;

    // `work` gets a Progress and may throw. `done` gets its Result on the GUI thread.
    template <class Work, class Done>
    void start(const QString& title, Work work, Done done) {
        launch(title,
               [work = std::move(work), done = std::move(done)](const Progress& progress) -> Completion {
                   return [done, result = attempt([&] { return work(progress); })] { done(result); };
               });
    }

    // The work ends with an error of kind Cancelled, unless it has finished already.
    void cancel();

    bool isRunning() const { return isRunning_; }
    const QString& title() const { return title_; }
    std::optional<double> fraction() const { return fraction_; }

signals:
    void stateChanged();

private:
    using Completion = std::function<void()>;
    void launch(const QString& title, std::function<Completion(const Progress&)> task);

    std::list<std::jthread> threads_;  // The newest is last. Older ones are winding down.
    uint64_t generation_ = 0;
    bool isRunning_ = false;
    QString title_;
    std::optional<double> fraction_;
    QTimer progressTimer_;
};

}  // namespace scalpel
