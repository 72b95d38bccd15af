#include "core/os/file.h"

#include <fcntl.h>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/os/access.h"

namespace scalpel {
namespace {

constexpr size_t kBufferSize = 1 << 20;
constexpr uint64_t kWritebackStep = 32 << 20;

FileStamp toStamp(const struct stat& status) {
    return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size),
            status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

std::string explain(int error) {
    switch (error) {
        case ENOENT: return "there is no such file";
        case ENOSPC: return "the disk is full";
        case EDQUOT: return "the disk quota is full";
        case EFBIG: return "the file is larger than this disk or process allows";
        case EROFS: return "the disk is read-only";
        case ENOTDIR: return "part of the path is a file, not a folder";
        default: return lowercase(std::generic_category().message(error));
    }
}

[[noreturn]] void failToWrite(const Path& target, std::string_view cause) {
    fail("Cannot write {}: {}.", quote(target.string()), cause);
}

// The permission bits count too: the superuser may write anywhere, but means a read-only file to stay.
bool isReadOnly(const Path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return false;
    return (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 || access(path.c_str(), W_OK) != 0;
}

Path temporaryNameBeside(const Path& target) {
    return folderOf(target) / formatted(".onnx-scalpel-{:08x}.tmp", std::random_device()());
}

}  // namespace

std::optional<FileStamp> stampOf(const Path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return std::nullopt;
    return toStamp(status);
}

InputFile::InputFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail("Cannot read {}: {}.", quote(path_.string()), explain(errno));
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor_);
        fail("Cannot read {}: it is {}.", quote(path_.string()),
             S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device, not a regular file");
    }
    stamp_ = toStamp(status);
}

InputFile::~InputFile() {
    close(descriptor_);
}

void InputFile::requireUnchanged() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || toStamp(status) != stamp_) {
        fail("{} was changed by another program after it was opened. Reload the model.",
             quote(path_.string()));
    }
}

void InputFile::read(uint64_t offset, std::span<char> out) const {
    while (!out.empty()) {
        const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
        const int error = count < 0 ? errno : EIO;
        if (count <= 0) {
            if (error == EINTR) continue;
            requireUnchanged();
            fail("Cannot read {}: {}.", quote(path_.string()), explain(error));
        }
        out = out.subspan(count);
        offset += count;
    }
    requireUnchanged();
}

OutputFile::OutputFile(Path target, Durability durability)
    : target_(std::move(target)),
      durability_(durability),
      // A file without a name leaves nothing behind if the program is killed.
      descriptor_(open(folderOf(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) {
        temporary_ = temporaryNameBeside(target_);
        descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    if (descriptor_ < 0) failWith(errno);
    if (const std::optional<Access> replaced = accessOf(target_)) giveAccess(descriptor_, *replaced);
}

OutputFile::~OutputFile() {
    close(descriptor_);
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::failWith(int error) const {
    failToWrite(target_, explain(error));
}

void OutputFile::write(std::string_view bytes) {
    pending_ += bytes;
    if (pending_.size() >= kBufferSize) flush();
}

void OutputFile::flush() {
    for (std::string_view rest = pending_; !rest.empty();) {
        const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) failWith(errno);
        rest.remove_prefix(count);
        advance(count);
    }
    pending_.clear();
}

// Lets the disk work while we copy, instead of leaving it all to the final sync.
void OutputFile::advance(uint64_t bytes) {
    written_ += bytes;
    if (durability_ == Durability::Scratch || written_ - sentToDisk_ < kWritebackStep) return;
    sync_file_range(descriptor_, static_cast<off_t>(sentToDisk_), static_cast<off_t>(written_ - sentToDisk_),
                    SYNC_FILE_RANGE_WRITE);
    sentToDisk_ = written_;
}

void OutputFile::copy(const InputFile& source, uint64_t offset, uint64_t length) {
    if (length >= kBufferSize) flush();
    while (length >= kBufferSize) {
        auto from = static_cast<off_t>(offset);
        const ssize_t count = copy_file_range(source.descriptor_, &from, descriptor_, nullptr, length, 0);
        if (count <= 0) break;  // Across file systems, say. The plain copy below names any real fault.
        offset += count;
        length -= count;
        advance(count);
    }
    std::string buffer;
    for (; length > 0; offset += buffer.size(), length -= buffer.size()) {
        buffer.resize(std::min<uint64_t>(length, kBufferSize));
        source.read(offset, buffer);
        write(buffer);
    }
    source.requireUnchanged();
}

void OutputFile::commit() {
    flush();
    if (durability_ == Durability::Lasting && fsync(descriptor_) != 0) failWith(errno);
    if (temporary_.empty()) {
        const Path name = temporaryNameBeside(target_);
        const std::string self = formatted("/proc/self/fd/{}", descriptor_);
        if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) failWith(errno);
        temporary_ = name;
    }
    if (rename(temporary_.c_str(), target_.c_str()) != 0) failWith(errno);
    temporary_.clear();
}

void prepareTarget(const Path& target) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_status status = fs::status(target, error);
    if (fs::is_directory(status) || !target.has_filename())
        failToWrite(target, "it is a folder; name a file");
    if (fs::exists(status) && !fs::is_regular_file(status)) failToWrite(target, "it is not a regular file");
    if (isReadOnly(target)) failToWrite(target, "the file is read-only");

    Path existing = folderOf(target);
    while (!fs::exists(existing, error) && existing.has_relative_path()) existing = existing.parent_path();
    if (isReadOnly(existing)) {
        failToWrite(target, formatted("the folder {} is read-only", quote(existing.string())));
    }
    fs::create_directories(folderOf(target), error);
    if (error) failToWrite(target, explain(error.value()));
}

void writeWholeFile(const Path& target, std::string_view bytes) {
    prepareTarget(target);
    OutputFile file(target);
    file.write(bytes);
    file.commit();
}

std::shared_ptr<const InputFile> spill(std::string_view bytes) {
    const Path name = temporaryNameBeside(std::filesystem::temp_directory_path() / "spill");
    OutputFile output(name, Durability::Scratch);
    for (size_t at = 0; at < bytes.size(); at += kBufferSize) output.write(bytes.substr(at, kBufferSize));
    output.commit();
    auto file = std::make_shared<const InputFile>(name);
    unlink(name.c_str());
    return file;
}

TemporaryFolder::TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "onnx-scalpel-XXXXXX";
    if (!mkdtemp(name.data()))
        fail("Cannot make the folder {}: {}.", quote(name), std::generic_category().message(errno));
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

void syncFolder(const Path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

Path folderOf(const Path& path) {
    return std::filesystem::absolute(path).parent_path();
}

}  // namespace scalpel
