#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/os/file.h"

namespace scalpel {

// One end of a connection that carries whole messages between two processes.
class Channel {
public:
    explicit Channel(int descriptor) : descriptor_(descriptor) {}
    ~Channel();
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;

    // Both give up when the other end is gone. The two parts arrive as one message.
    bool send(std::string_view body, std::string_view trailer) const;
    std::optional<std::string> receive() const;

    // False if the time passes with no message, and with the other end still there.
    bool waitForMessage(std::chrono::milliseconds limit) const;

    // The child's end. The process exits as soon as its parent does, even in the middle of a request.
    static std::unique_ptr<Channel> toParent();

private:
    int descriptor_;
};

// A running child that is connected by a Channel. Destroying it kills it.
class ChildProcess {
public:
    ChildProcess(const Path& program, std::string argument);
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    const Channel& channel() const { return *channel_; }
    bool isRunning() const;
    void kill() const;  // Safe from any thread.
    std::string causeOfDeath() const;

private:
    int id_ = 0;
    std::unique_ptr<Channel> channel_;
};

// A path that starts this very program, even after a rebuild has replaced its file.
Path ownProgram();

// Allows one open file for each tensor, turns a file size limit into an error instead of a signal, and keeps
// ONNX Runtime from sending telemetry.
void prepareProcess();

// For a process that makes and drops the same large blocks again and again, and should not wait for the
// system each time.
void keepFreedMemory();

bool hasDisplay();

}  // namespace scalpel
