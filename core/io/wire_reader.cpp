#include "core/io/wire_reader.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace scalpel::wire {
namespace {

constexpr uint64_t kWindowSize = 16 << 10;
constexpr uint64_t kLargestCopiedPayload = 1024;
constexpr int kDeepestGroup = 32;

[[noreturn]] void failDamaged(uint64_t position) {
    fail("it is damaged near byte {}", formatCount(position));
}

}  // namespace

Reader::Reader(BlobPtr source) : source_(std::move(source)), size_(source_->size()) {}

void Reader::failOverrun(const Span& span, uint64_t wanted) const {
    if (span.end != size_) failDamaged(span.begin);
    fail("it is truncated: it ends after {}, and at least {} more should follow. Copy or download it again",
         counted(size_, "byte"), formatCount(wanted - span.size()));
}

uint8_t Reader::takeByte(Span& span) {
    if (span.size() == 0) failOverrun(span, 1);
    if (span.begin - windowStart_ >= window_.size()) {
        window_ = source_->bytes(span.begin, std::min(kWindowSize, size_ - span.begin));
        windowStart_ = span.begin;
    }
    return window_[span.begin++ - windowStart_];
}

uint64_t Reader::takeVarint(Span& span) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = takeByte(span);
        value |= static_cast<uint64_t>(byte & 0x7F) << shift;
        if (byte < 0x80) return value;
    }
    failDamaged(span.begin);
}

uint64_t Reader::takeFixed(Span& span, int width) {
    uint64_t value = 0;
    for (int i = 0; i < width; ++i) value |= static_cast<uint64_t>(takeByte(span)) << (8 * i);
    return value;
}

Field Reader::next(Span& message, int groupDepth) {
    Field field;
    field.whole.begin = message.begin;
    field.tag = takeVarint(message);
    field.payload.begin = message.begin;
    if (field.number() == 0 || field.tag > UINT32_MAX) failDamaged(field.whole.begin);
    switch (field.kind()) {
        case Kind::Varint: field.value = takeVarint(message); break;
        case Kind::Fixed32: field.value = takeFixed(message, 4); break;
        case Kind::Fixed64: field.value = takeFixed(message, 8); break;
        case Kind::Bytes: {
            const uint64_t length = takeVarint(message);
            if (length > message.size()) failOverrun(message, length);
            field.payload.begin = message.begin;
            message.begin += length;
            break;
        }
        case Kind::GroupStart:
            if (groupDepth == kDeepestGroup) failDamaged(field.whole.begin);
            while (next(message, groupDepth + 1).kind() != Kind::GroupEnd) {
            }
            break;
        case Kind::GroupEnd:
            if (groupDepth == 0) failDamaged(field.whole.begin);
            break;
        default: failDamaged(field.whole.begin);
    }
    field.payload.end = field.whole.end = message.begin;
    return field;
}

void Reader::append(Span span, std::string& out) {
    if (span.begin >= windowStart_ && span.end <= windowStart_ + window_.size()) {
        out.append(window_, span.begin - windowStart_, span.size());
    } else {
        out += source_->bytes(span.begin, span.size());
    }
}

std::string Reader::text(Span span) {
    std::string result;
    append(span, result);
    return result;
}

BlobPtr Reader::blob(Span span) {
    if (span.size() <= kLargestCopiedPayload) return ownedBlob(text(span));
    return sliceBlob(*source_, span.begin, span.size());
}

void Reader::appendIntegers(const Field& field, std::vector<int64_t>& out) {
    for (Span rest = field.payload; rest.size() > 0;) out.push_back(static_cast<int64_t>(takeVarint(rest)));
}

void Reader::appendFloats(const Field& field, std::vector<float>& out) {
    for (Span rest = field.payload; rest.size() > 0;) {
        out.push_back(std::bit_cast<float>(static_cast<uint32_t>(takeFixed(rest, 4))));
    }
}

}  // namespace scalpel::wire
