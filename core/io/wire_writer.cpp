#include "core/io/wire_writer.h"

#include <array>
#include <utility>

namespace scalpel::wire {
namespace {

constexpr uint64_t kCopyStep = 32 << 20;

}  // namespace

void Rope::append(std::string_view bytes) {
    tail_ += bytes;
    size_ += bytes.size();
}

void Rope::append(const BlobPtr& blob) {
    pieces_.push_back({std::exchange(tail_, {}), blob});
    size_ += blob->size();
}

void Rope::append(Rope&& other) {
    const Rope taken = std::move(other);
    for (const Piece& piece : taken.pieces_) {
        append(piece.before);
        append(piece.blob);
    }
    append(taken.tail_);
}

std::string Rope::flatten() const {
    std::string result;
    result.reserve(size_);
    for (const Piece& piece : pieces_) {
        result += piece.before;
        result.resize(result.size() + piece.blob->size());
        piece.blob->read(0, std::span(result).last(piece.blob->size()));
    }
    return result += tail_;
}

void Rope::writeTo(OutputFile& file, const std::function<void(uint64_t)>& onWritten) const {
    std::string buffer;  // One for all steps, since the system would clear fresh memory for each.
    for (const Piece& piece : pieces_) {
        file.write(piece.before);
        onWritten(piece.before.size());
        for (uint64_t done = 0; done < piece.blob->size(); done += kCopyStep) {
            const uint64_t length = std::min(kCopyStep, piece.blob->size() - done);
            if (const FileRange* range = piece.blob->fileRange()) {
                file.copy(*range->file, range->offset + done, length);
            } else {
                buffer.assign(length, '\0');
                piece.blob->read(done, buffer);
                file.write(buffer);
            }
            onWritten(length);
        }
    }
    file.write(tail_);
    onWritten(tail_.size());
}

void Rope::appendVarint(uint64_t value) {
    std::array<char, 10> bytes{};
    size_t count = 0;
    for (; value >= 0x80; value >>= 7) bytes[count++] = static_cast<char>(value | 0x80);
    bytes[count++] = static_cast<char>(value);
    append(std::string_view(bytes.data(), count));
}

// Other fields up to this number go first, wherever the file had them, because a field's last value counts.
void Writer::begin(uint64_t number, Kind kind) {
    if (!other_.empty() && lowestOther_ <= number) {
        Reader reader(ownedBlob(std::exchange(other_, {})));
        lowestOther_ = UINT64_MAX;
        reader.forEach(reader.all(), [&](const Field& field) {
            if (field.number() <= number) return rope_.append(reader.text(field.whole));
            reader.append(field.whole, other_);
            lowestOther_ = std::min(lowestOther_, field.number());
        });
    }
    rope_.appendVarint(tag(number, kind));
}

void Writer::integer(uint64_t number, int64_t value) {
    begin(number, Kind::Varint);
    rope_.appendVarint(static_cast<uint64_t>(value));
}

void Writer::real(uint64_t number, float value) {
    begin(number, Kind::Fixed32);
    const auto bytes = std::bit_cast<std::array<char, 4>>(value);
    rope_.append(std::string_view(bytes.data(), bytes.size()));
}

void Writer::text(uint64_t number, std::string_view value) {
    begin(number, Kind::Bytes);
    rope_.appendVarint(value.size());
    rope_.append(value);
}

void Writer::blob(uint64_t number, const BlobPtr& value) {
    begin(number, Kind::Bytes);
    rope_.appendVarint(value->size());
    rope_.append(value);
}

void Writer::message(uint64_t number, Rope value) {
    begin(number, Kind::Bytes);
    rope_.appendVarint(value.size());
    rope_.append(std::move(value));
}

void Writer::integerUnlessZero(uint64_t number, int64_t value) {
    if (value != 0) integer(number, value);
}

void Writer::textUnlessEmpty(uint64_t number, std::string_view value) {
    if (!value.empty()) text(number, value);
}

Rope Writer::finish() {
    rope_.append(std::exchange(other_, {}));
    return std::move(rope_);
}

}  // namespace scalpel::wire
