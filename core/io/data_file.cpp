#include "core/io/data_file.h"

#include "core/os/mapped_file.h"

namespace scalpel {
namespace {

class MappedBlob final : public Blob {
public:
    MappedBlob(std::shared_ptr<const MappedFile> file, uint64_t offset, uint64_t size)
        : file_(std::move(file)), offset_(offset), size_(size) {}
    uint64_t size() const override { return size_; }
    void read(uint64_t offset, std::span<char> out) const override { file_->read(offset_ + offset, out); }
    const FileStamp& stamp() const { return file_->stamp(); }

private:
    std::shared_ptr<const MappedFile> file_;
    uint64_t offset_;
    uint64_t size_;
};

}  // namespace

DataFile::DataFile(Path path) : path_(std::move(path)) {
    if (descriptorsAreScarce()) {
        mapped_ = std::make_shared<const MappedFile>(path_);
    } else {
        open_ = std::make_shared<const InputFile>(path_);
    }
}

uint64_t DataFile::size() const {
    return open_ ? open_->size() : mapped_->stamp().size;
}

BlobPtr DataFile::range(uint64_t offset, uint64_t length) const {
    if (open_) return fileBlob({open_, offset}, length);
    return std::make_shared<MappedBlob>(mapped_, offset, length);
}

const FileStamp* sourceFileOf(const Blob& blob) {
    if (const FileRange* range = blob.fileRange()) return &range->file->stamp();
    const auto* mapped = dynamic_cast<const MappedBlob*>(&blob);
    return mapped ? &mapped->stamp() : nullptr;
}

}  // namespace scalpel
