#include "ui/document/task_queue.h"

namespace scalpel {

TaskQueue::TaskQueue() {
    connect(this, &Job::stateChanged, this, &TaskQueue::startNext);
}

void TaskQueue::enqueue(std::function<void()> task) {
    tasks_.push_back(std::move(task));
    startNext();
}

void TaskQueue::startNext() {
    while (!isRunning() && !tasks_.empty()) {
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        task();
    }
}

}  // namespace scalpel
