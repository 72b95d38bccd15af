#pragma once

#include <deque>

#include "ui/kit/job.h"

namespace scalpel {

// A job whose tasks take turns. A task runs on the GUI thread, and may start work; the next waits for that.
class TaskQueue : public Job {
    Q_OBJECT

public:
    TaskQueue();

    void enqueue(std::function<void()> task);

private:
    void startNext();

    std::deque<std::function<void()>> tasks_;
};

}  // namespace scalpel
