#pragma once

#include "core/os/file.h"

namespace scalpel {

// Whether half of the files that this process may have open are open. The rest is for workers and saving.
bool descriptorsAreScarce();

// Like an InputFile, but it takes no descriptor between reads, so there may be more than the limit on open
// files. A mapping keeps it readable after its name is removed or given to another file.
class MappedFile {
public:
    explicit MappedFile(Path path);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    const FileStamp& stamp() const { return stamp_; }
    void read(uint64_t offset, std::span<char> out) const;

private:
    void readMapping(uint64_t offset, std::span<char> out) const;
    [[noreturn]] void failAsChanged() const;

    Path path_;
    FileStamp stamp_;
    char* mapping_ = nullptr;  // Null for an empty file.
};

}  // namespace scalpel
