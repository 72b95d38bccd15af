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

class ComputedBlob final : public Blob {
public:
    ComputedBlob(uint64_t size, uint64_t unit, ComputeBytes compute)
        : size_(size), unit_(std::max<uint64_t>(unit, 1)), compute_(std::move(compute)) {}
    uint64_t size() const override { return size_; }
    void read(uint64_t offset, std::span<char> out) const override {
        if (out.empty()) return;
        const uint64_t skipped = offset % unit_;
        if (skipped == 0 && out.size() % unit_ == 0) return compute_(offset, out);
        std::string whole((skipped + out.size() + unit_ - 1) / unit_ * unit_, '\0');
        compute_(offset - skipped, whole);
        whole.copy(out.data(), out.size(), skipped);
    }

private:
    uint64_t size_;
    uint64_t unit_;
    ComputeBytes compute_;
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

BlobPtr computedBlob(uint64_t size, uint64_t unit, ComputeBytes compute) {
    return std::make_shared<ComputedBlob>(size, unit, std::move(compute));
}

BlobPtr unavailableBlob(uint64_t size, std::string reason) {
    return std::make_shared<UnavailableBlob>(size, std::move(reason));
}

}  // namespace scalpel
