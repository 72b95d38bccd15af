#include "core/os/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

[[noreturn]] void failToRead(const Path& path, int error) {
    fail("Cannot read {}: {}.", quote(path.string()), lowercase(std::generic_category().message(error)));
}

}  // namespace

// A new descriptor gets the lowest number that is free.
bool descriptorsAreScarce() {
    const int next = open("/", O_PATH | O_CLOEXEC);
    if (next < 0) return true;
    close(next);
    rlimit files{};
    return getrlimit(RLIMIT_NOFILE, &files) == 0 && static_cast<rlim_t>(next) >= files.rlim_cur / 2;
}

MappedFile::MappedFile(Path path) : path_(std::move(path)), stamp_(InputFile(path_).stamp()) {
    if (stamp_.size == 0) return;
    const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) failToRead(path_, errno);
    void* mapping = mmap(nullptr, stamp_.size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int error = errno;
    close(descriptor);
    if (mapping == MAP_FAILED) failToRead(path_, error);
    mapping_ = static_cast<char*>(mapping);
}

MappedFile::~MappedFile() {
    if (mapping_) munmap(mapping_, stamp_.size);
}

// By name while that leads here, since only a descriptor tells whether someone has written into the file.
void MappedFile::read(uint64_t offset, std::span<char> out) const {
    const auto named = attempt([&] { return std::make_unique<InputFile>(path_); });
    if (!named || !(*named)->stamp().sameFile(stamp_)) return readMapping(offset, out);
    if ((*named)->stamp() != stamp_) failAsChanged();
    (*named)->read(offset, out);
}

// The kernel copies, so that a page which is gone is an error and not a SIGBUS.
void MappedFile::readMapping(uint64_t offset, std::span<char> out) const {
    while (!out.empty()) {
        const iovec from{mapping_ + offset, out.size()};
        const iovec to{out.data(), out.size()};
        const ssize_t count = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
        if (count < 0 && errno != EFAULT) failToRead(path_, errno);
        if (count <= 0) failAsChanged();
        out = out.subspan(count);
        offset += count;
    }
}

void MappedFile::failAsChanged() const {
    fail("{} was changed by another program after it was opened. Reload the model.", quote(path_.string()));
}

}  // namespace scalpel
