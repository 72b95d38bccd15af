#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/os/file.h"

namespace scalpel {

struct FileRange {
    std::shared_ptr<const InputFile> file;
    uint64_t offset = 0;
};

// Immutable bytes that need not be in memory. Any thread may read them.
class Blob {
public:
    virtual ~Blob() = default;

    virtual uint64_t size() const = 0;
    virtual void read(uint64_t offset, std::span<char> out) const = 0;

    // Where the bytes lie, if they are an unaltered part of a file.
    virtual const FileRange* fileRange() const { return nullptr; }

    std::string bytes() const { return bytes(0, size()); }
    std::string bytes(uint64_t offset, uint64_t length) const;
};

using BlobPtr = std::shared_ptr<const Blob>;

BlobPtr ownedBlob(std::string bytes);
BlobPtr fileBlob(FileRange range, uint64_t size);

// A part of `whole`. It refers to the file if `whole` is in one, and is a copy otherwise.
BlobPtr sliceBlob(const Blob& whole, uint64_t offset, uint64_t size);

// Bytes that are computed whenever they are read. `compute` is only asked for whole units.
using ComputeBytes = std::function<void(uint64_t offset, std::span<char> out)>;
BlobPtr computedBlob(uint64_t size, uint64_t unit, ComputeBytes compute);

// Stands for weights that cannot be had: reading it fails with `reason`.
BlobPtr unavailableBlob(uint64_t size, std::string reason);

}  // namespace scalpel
