#pragma once

#include "core/model/blob.h"

namespace scalpel {

class MappedFile;

// A file of external data, opened for reading. A model may have more of them than a process may hold open.
class DataFile {
public:
    explicit DataFile(Path path);

    const Path& path() const { return path_; }
    uint64_t size() const;
    BlobPtr range(uint64_t offset, uint64_t length) const;

private:
    Path path_;
    // It is one of the two.
    std::shared_ptr<const InputFile> open_;
    std::shared_ptr<const MappedFile> mapped_;
};

// The file that the bytes are an unaltered part of, as it was when it was opened. Null if there is none.
const FileStamp* sourceFileOf(const Blob& blob);

}  // namespace scalpel
