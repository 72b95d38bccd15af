// Preloaded into the program by test_faults.py. It counts the calls that change a file or a folder, and
//   from number FULL_AT on, fails those that need room on the disk;
//   at number KILL_AT, kills the process.
// With SOCKET_LOG, it notes there the family of each socket that is opened.

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

long setting(const char* name) {
    const char* value = std::getenv(name);
    return value ? std::strtol(value, nullptr, 10) : 1'000'000'000;
}

// Returns whether the disk is full.
bool count() {
    static std::atomic<long> calls = 0;
    const long number = ++calls;
    if (number == setting("KILL_AT")) kill(getpid(), SIGKILL);
    if (number >= setting("FULL_AT")) errno = ENOSPC;
    return number >= setting("FULL_AT");
}

bool isFile(int descriptor) {
    struct stat status{};
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t size) {
    if (!isFile(descriptor)) return REAL(write)(descriptor, bytes, size);
    // Half at a time, so that a fault also comes in the middle of a file.
    return count() ? -1 : REAL(write)(descriptor, bytes, size > 400'000 ? size / 2 : size);
}

ssize_t copy_file_range(int from, off64_t* fromAt, int to, off64_t* toAt, size_t size, unsigned flags) {
    return count() ? -1 : REAL(copy_file_range)(from, fromAt, to, toAt, size, flags);
}

int fsync(int descriptor) {
    return count() ? -1 : REAL(fsync)(descriptor);
}

int linkat(int fromFolder, const char* from, int toFolder, const char* to, int flags) noexcept {
    return count() ? -1 : REAL(linkat)(fromFolder, from, toFolder, to, flags);
}

int rename(const char* from, const char* to) noexcept {
    return count() ? -1 : REAL(rename)(from, to);
}

int remove(const char* path) noexcept {
    count();
    return REAL(remove)(path);
}

int socket(int family, int type, int protocol) noexcept {
    const char* path = std::getenv("SOCKET_LOG");
    if (std::FILE* log = path ? std::fopen(path, "a") : nullptr) {
        std::fprintf(log, "%d\n", family);
        std::fclose(log);
    }
    return REAL(socket)(family, type, protocol);
}
}
