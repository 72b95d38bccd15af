#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace scalpel {

using Path = std::filesystem::path;

// Which file this is, whatever its name, and which state of it.
struct FileStamp {
    uint64_t device = 0;
    uint64_t inode = 0;
    uint64_t size = 0;
    int64_t modified = 0;

    bool operator==(const FileStamp&) const = default;
    bool sameFile(const FileStamp& other) const { return device == other.device && inode == other.inode; }
};

std::optional<FileStamp> stampOf(const Path& path);

// A regular file, held open. It stays readable after its name is removed or given to another file, which
// is what lets undo reach back past a save. A read fails once another program has written into it.
class InputFile {
public:
    explicit InputFile(Path path);
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    const Path& path() const { return path_; }
    const FileStamp& stamp() const { return stamp_; }
    uint64_t size() const { return stamp_.size; }
    void read(uint64_t offset, std::span<char> out) const;
    void requireUnchanged() const;

private:
    friend class OutputFile;

    Path path_;
    int descriptor_ = -1;
    FileStamp stamp_;
};

// A scratch file need not survive a power cut, so nobody waits for the disk.
enum class Durability : uint8_t { Lasting, Scratch };

// A file that appears under its name whole, at commit(), or not at all.
class OutputFile {
public:
    explicit OutputFile(Path target, Durability durability = Durability::Lasting);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    const Path& target() const { return target_; }
    uint64_t size() const { return written_ + pending_.size(); }
    void write(std::string_view bytes);
    void copy(const InputFile& source, uint64_t offset, uint64_t length);
    void commit();

private:
    void flush();
    void advance(uint64_t bytes);
    [[noreturn]] void failWith(int error) const;

    Path target_;
    Durability durability_;
    Path temporary_;  // Empty while the file has no name at all.
    int descriptor_ = -1;
    std::string pending_;
    uint64_t written_ = 0;
    uint64_t sentToDisk_ = 0;
};

// Fails if `target` is a folder, a device or read-only. Creates the folders that lead to it.
void prepareTarget(const Path& target);

void writeWholeFile(const Path& target, std::string_view bytes);

// A temporary file with these bytes. It has no name, and goes when the last reader does.
std::shared_ptr<const InputFile> spill(std::string_view bytes);

// A new folder that only this user can read. It goes with all that is in it.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const Path& path() const { return path_; }

private:
    Path path_;
};

// Makes the folder's renames survive a power cut.
void syncFolder(const Path& folder);

// The absolute folder that holds `path`, without following a link at `path` itself.
Path folderOf(const Path& path);

}  // namespace scalpel
