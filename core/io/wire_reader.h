#pragma once

#include <string>
#include <vector>

#include "core/model/blob.h"

// Walks protobuf's wire format without reading the payloads that it passes. Protobuf's own parser would
// copy every weight into memory, and stops at 2 GB.

namespace scalpel::wire {

enum class Kind : uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, GroupStart = 3, GroupEnd = 4, Fixed32 = 5 };

// A field's number and kind in one value, to switch on. A field of an unexpected kind then counts as unknown.
constexpr uint64_t tag(uint64_t number, Kind kind) {
    return number << 3 | static_cast<uint64_t>(kind);
}
constexpr uint64_t varint(uint64_t number) {
    return tag(number, Kind::Varint);
}
constexpr uint64_t bytes(uint64_t number) {
    return tag(number, Kind::Bytes);
}
constexpr uint64_t fixed32(uint64_t number) {
    return tag(number, Kind::Fixed32);
}
constexpr uint64_t fixed64(uint64_t number) {
    return tag(number, Kind::Fixed64);
}

struct Span {
    uint64_t begin = 0;
    uint64_t end = 0;

    uint64_t size() const { return end - begin; }
};

struct Field {
    uint64_t tag = 0;
    uint64_t value = 0;  // Of a varint or fixed field.
    Span payload;
    Span whole;  // With the tag and the length.

    uint64_t number() const { return tag >> 3; }
    Kind kind() const { return static_cast<Kind>(tag & 7); }
};

class Reader {
public:
    explicit Reader(BlobPtr source);

    Span all() const { return {0, size_}; }

    // Takes the first field off `message`.
    Field next(Span& message) { return next(message, 0); }

    template <class Visit>
    void forEach(Span message, const Visit& visit) {
        while (message.size() > 0) visit(next(message));
    }

    std::string text(Span span);
    void append(Span span, std::string& out);
    BlobPtr blob(Span span);  // Large ones stay in the file.

    // One more value of a repeated field, or many if it is packed.
    void appendIntegers(const Field& field, std::vector<int64_t>& out);
    void appendFloats(const Field& field, std::vector<float>& out);

private:
    Field next(Span& message, int groupDepth);
    uint8_t takeByte(Span& span);
    uint64_t takeVarint(Span& span);
    uint64_t takeFixed(Span& span, int width);
    [[noreturn]] void failOverrun(const Span& span, uint64_t wanted) const;

    BlobPtr source_;
    uint64_t size_;
    std::string window_;
    uint64_t windowStart_ = 0;
};

}  // namespace scalpel::wire
