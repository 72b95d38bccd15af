#include "core/os/process.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <malloc.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr int kParentDescriptor = 3;

// Repeats a partial send or receive until all bytes have passed.
template <class Byte, class Transfer>
bool transferAll(Byte* bytes, size_t size, const Transfer& transfer) {
    while (size > 0) {
        const ssize_t count = transfer(bytes, size);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return false;
        bytes += count;
        size -= count;
    }
    return true;
}

}  // namespace

Channel::~Channel() {
    close(descriptor_);
}

bool Channel::send(std::string_view body, std::string_view trailer) const {
    constexpr size_t kLargestCopied = 64 << 10;
    const auto put = [this](std::string_view part) {
        return transferAll(part.data(), part.size(), [this](const char* bytes, size_t size) {
            return ::send(descriptor_, bytes, size, MSG_NOSIGNAL);
        });
    };
    const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{body.size() + trailer.size()});
    std::string header(length.data(), length.size());
    // A small message goes in one piece, so that the other side wakes once.
    return body.size() <= kLargestCopied ? put(header.append(body).append(trailer))
                                         : put(header) && put(body) && put(trailer);
}

std::optional<std::string> Channel::receive() const {
    const auto take = [this](char* bytes, size_t size) { return recv(descriptor_, bytes, size, 0); };
    std::array<char, 8> header{};
    if (!transferAll(header.data(), header.size(), take)) return std::nullopt;
    std::string message(std::bit_cast<uint64_t>(header), '\0');
    if (!transferAll(message.data(), message.size(), take)) return std::nullopt;
    return message;
}

bool Channel::waitForMessage(std::chrono::milliseconds limit) const {
    pollfd ready{.fd = descriptor_, .events = POLLIN};
    return poll(&ready, 1, static_cast<int>(limit.count())) != 0;
}

std::unique_ptr<Channel> Channel::toParent() {
    const rlimit noCoreDumps{};
    setrlimit(RLIMIT_CORE, &noCoreDumps);
    // If a model fills the memory, it is the worker that should go, and not the window with its edits.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    std::thread([] {
        pollfd parent{.fd = kParentDescriptor, .events = POLLRDHUP};
        while (poll(&parent, 1, -1) < 0 && errno == EINTR) {
        }
        _exit(0);
    }).detach();
    return std::make_unique<Channel>(kParentDescriptor);
}

ChildProcess::ChildProcess(const Path& program, std::string argument) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        fail("Cannot start a worker process: {}.", std::generic_category().message(errno));
    }
    channel_ = std::make_unique<Channel>(ends[0]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], kParentDescriptor);
    // What the libraries print must not get into a command's results.
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
    std::string name = "onnx-scalpel";
    const std::array<char*, 3> arguments = {name.data(), argument.data(), nullptr};
    const int error = posix_spawn(&id_, program.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
        fail("Cannot start {}: {}.", quote(program.string()), std::generic_category().message(error));
    }
}

ChildProcess::~ChildProcess() {
    kill();
    waitpid(id_, nullptr, 0);
}

void ChildProcess::kill() const {
    ::kill(id_, SIGKILL);
}

// Here and below, WNOWAIT keeps the process id ours until the destructor, so kill() cannot hit a stranger.
bool ChildProcess::isRunning() const {
    siginfo_t info{};
    return waitid(P_PID, id_, &info, WEXITED | WNOWAIT | WNOHANG) == 0 && info.si_pid == 0;
}

std::string ChildProcess::causeOfDeath() const {
    siginfo_t info{};
    waitid(P_PID, id_, &info, WEXITED | WNOWAIT);
    if (info.si_code == CLD_EXITED) return formatted("exit status {}", info.si_status);
    return lowercase(strsignal(info.si_status));
}

Path ownProgram() {
    return "/proc/self/exe";
}

void prepareProcess() {
    rlimit files{};
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
#ifdef __GLIBC__
    // Snapshots are many small blocks that come and go together, and fast bins only delay merging them.
    mallopt(M_MXFAST, 0);
#endif
}

void keepFreedMemory() {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

bool hasDisplay() {
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                               [](const char* name) {
                                   const char* value = std::getenv(name);
                                   return value != nullptr && *value != '\0';
                               });
}

}  // namespace scalpel
