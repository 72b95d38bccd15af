#pragma once

#include <string>
#include <vector>

#include "core/base/progress.h"
#include "core/io/wire_reader.h"

namespace scalpel::wire {

// An encoded message whose large payloads are still wherever they were.
class Rope {
public:
    uint64_t size() const { return size_; }
    void append(std::string_view bytes);
    void append(const BlobPtr& blob);
    void append(Rope&& other);
    void appendVarint(uint64_t value);

    std::string flatten() const;
    void writeTo(OutputFile& file, const std::function<void(uint64_t bytes)>& onWritten) const;

private:
    struct Piece {
        std::string before;
        BlobPtr blob;
    };
    std::vector<Piece> pieces_;
    std::string tail_;
    uint64_t size_ = 0;
};

// Writes one message. Give it the fields in order of number: it weaves the `other` fields in between, so that
// a file from protobuf's own writer comes back byte for byte.
class Writer {
public:
    explicit Writer(std::string_view other = {}) : other_(other) {}

    void integer(uint64_t number, int64_t value);
    void real(uint64_t number, float value);
    void text(uint64_t number, std::string_view value);
    void blob(uint64_t number, const BlobPtr& value);
    void message(uint64_t number, Rope value);

    void integerUnlessZero(uint64_t number, int64_t value);
    void textUnlessEmpty(uint64_t number, std::string_view value);

    Rope finish();

private:
    void begin(uint64_t number, Kind kind);

    std::string other_;
    uint64_t lowestOther_ = 0;  // The lowest number among those, once they have been read.
    Rope rope_;
};

}  // namespace scalpel::wire
