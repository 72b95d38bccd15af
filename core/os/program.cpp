#include "core/os/program.h"

#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/text.h"

namespace scalpel {
namespace {

constexpr size_t kLongestLine = 64 << 10;
constexpr int kPollMilliseconds = 50;

class Pipe {
public:
    Pipe() {
        if (pipe2(ends_.data(), O_CLOEXEC) != 0) fail("Cannot make a pipe: {}.", std::strerror(errno));
    }
    ~Pipe() {
        closeWriter();
        close(reader());
    }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    int reader() const { return ends_[0]; }
    int writer() const { return ends_[1]; }
    void closeWriter() {
        if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
    }

private:
    std::array<int, 2> ends_{};
};

// posix_spawn cannot ask for a signal at the parent's death. Between fork and exec, only system calls are
// safe.
[[noreturn]] void becomeProgram(char* const* arguments, pid_t parent, const Pipe& output,
                                const Pipe& errors) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output.writer(), STDOUT_FILENO);
    dup2(output.writer(), STDERR_FILENO);
    execvp(arguments[0], arguments);
    const int error = errno;
    std::ignore = write(errors.writer(), &error, sizeof error);
    _exit(1);
}

struct ProcessGroup {
    pid_t leader;

    ~ProcessGroup() {
        kill(-leader, SIGKILL);
        waitpid(leader, nullptr, 0);
    }
};

// A progress bar rewrites its line after a carriage return, so that ends a line too.
void passLines(std::string& pending, const LineListener& onLine) {
    size_t start = 0;
    for (size_t end = 0; end < pending.size(); ++end) {
        if (pending[end] != '\n' && pending[end] != '\r' && end - start < kLongestLine) continue;
        if (end > start) onLine(pending.substr(start, end - start));
        start = end + 1;
    }
    pending.erase(0, start);
}

}  // namespace

ProgramEnd runProgram(std::vector<std::string> command, const LineListener& onLine,
                      const Progress& progress) {
    std::vector<char*> arguments(command.size() + 1);
    for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
    Pipe output;
    Pipe errors;
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) becomeProgram(arguments.data(), parent, output, errors);
    int error = errno;
    if (child < 0) fail("Cannot start {}: {}.", quote(command.front()), lowercase(std::strerror(error)));
    const ProcessGroup group{child};
    output.closeWriter();
    errors.closeWriter();
    if (read(errors.reader(), &error, sizeof error) > 0)
        fail("Cannot start {}: {}.", quote(command.front()), lowercase(std::strerror(error)));

    // The end of the output tells nothing, since a grandchild may hold the pipe open.
    const auto start = std::chrono::steady_clock::now();
    siginfo_t end{};
    std::string pending;
    for (bool hasMore = true; hasMore || end.si_pid == 0;) {
        progress.throwIfCancelled();
        if (progress.timeout && std::chrono::steady_clock::now() - start > *progress.timeout)
            return {ProgramEnd::Kind::TimedOut,
                    formatted("no answer within {} s", progress.timeout->count())};
        waitid(P_PID, child, &end, WEXITED | WNOWAIT | WNOHANG);
        pollfd ready{.fd = output.reader(), .events = POLLIN};
        std::array<char, 4096> buffer{};
        const bool isReady = poll(&ready, 1, kPollMilliseconds) > 0;
        const ssize_t count = isReady ? read(output.reader(), buffer.data(), buffer.size()) : 0;
        hasMore = count > 0;
        if (hasMore) passLines(pending.append(buffer.data(), count), onLine);
        if (isReady && !hasMore && end.si_pid == 0) poll(nullptr, 0, kPollMilliseconds);
    }
    passLines(pending += '\n', onLine);
    if (end.si_code != CLD_EXITED) return {ProgramEnd::Kind::Crashed, lowercase(strsignal(end.si_status))};
    return {end.si_status == 0 ? ProgramEnd::Kind::Succeeded : ProgramEnd::Kind::Failed,
            formatted("exit status {}", end.si_status)};
}

}  // namespace scalpel
