#include "core/model/blob.h"

#include "core/base/error.h"

namespace scalpel {
namespace {

class OwnedBlob final : public Blob {
public:
    explicit OwnedBlob(std::string bytes) : bytes_(std::move(bytes)) {}
    uint64_t size() const override { return bytes_.size(); }
    void read(uint64_t offset, std::span<char> out) const override {
        bytes_.copy(out.data(), out.size(), offset);
    }

private:
    std::string bytes_;
};

class FileBlob final : public Blob {
public:
    FileBlob(FileRange range, uint64_t size) : range_(std::move(range)), size_(size) {}
    uint64_t size() const override { return size_; }
    void read(uint64_t offset, std::span<char> out) const override {
        range_.file->read(range_.offset + offset, out);
    }
    const FileRange* fileRange() const override { return &range_; }

private:
    FileRange range_;
    uint64_t size_;
};

class UnavailableBlob final : public Blob {
public:
    UnavailableBlob(uint64_t size, std::string reason) : size_(size), reason_(std::move(reason)) {}
    uint64_t size() const override { return size_; }
    void read(uint64_t /*offset*/, std::span<char> /*out*/) const override {
        throw Failure(reason_, ErrorKind::WeightsUnavailable);
    }

private:
    uint64_t size_;
    std::string reason_;
};

}  // namespace

std::string Blob::bytes(uint64_t offset, uint64_t length) const {
    std::string result(length, '\0');
    read(offset, result);
    return result;
}

BlobPtr ownedBlob(std::string bytes) {
    return std::make_shared<OwnedBlob>(std::move(bytes));
}

BlobPtr fileBlob(FileRange range, uint64_t size) {
    return std::make_shared<FileBlob>(std::move(range), size);
}

BlobPtr sliceBlob(const Blob& whole, uint64_t offset, uint64_t size) {
    const FileRange* range = whole.fileRange();
    return range ? fileBlob({range->file, range->offset + offset}, size)
                 : ownedBlob(whole.bytes(offset, size));
}

BlobPtr unavailableBlob(uint64_t size, std::string reason) {
    return std::make_shared<UnavailableBlob>(size, std::move(reason));
}

}  // namespace scalpel
