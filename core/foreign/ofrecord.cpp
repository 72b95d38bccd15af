#include "core/foreign/ofrecord.h"

#include <cmath>
#include <cstring>
#include <random>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/wire_reader.h"
#include "core/model/tensor_values.h"

namespace scalpel {
namespace {

enum ListKind : uint8_t { kBytes = 1, kFloats, kDoubles, kInt32s, kInt64s };

constexpr int64_t kMostRecords = 1 << 24;
constexpr int64_t kLongestSuffix = 64;
constexpr uint64_t kMostBytes = 8ULL << 30;

struct Record {
    BlobPtr part;
    uint64_t number = 0;
    wire::Span span;

    std::string place() const {
        return formatted("record {} of {}", number, quote(part->fileRange()->file->path().string()));
    }
};

class RecordStream {
public:
    explicit RecordStream(const OfRecordOptions& options) : options_(options), random_(options.seed) {
        for (int64_t part = 0; part < options.parts; ++part) {
            if (!stampOf(pathOf(part)))
                fail(
                    "The data set has no part {}. Check the number of parts, their prefix and their suffix "
                    "length.",
                    quote(pathOf(part).string()));
        }
        while (std::ssize(buffer_) < options.shuffleBuffer) buffer_.push_back(nextInOrder());
    }

    // std::mt19937_64 gives the same numbers everywhere, which the distributions do not.
    Record next() {
        return buffer_.empty() ? nextInOrder()
                               : std::exchange(buffer_[random_() % buffer_.size()], nextInOrder());
    }

private:
    Path pathOf(int64_t part) const {
        return options_.folder /
               formatted("{}{:0>{}}", options_.prefix, part, std::max<int64_t>(options_.suffixLength, 1));
    }

    // All its lengths are read at once, so that a part that is cut off is noticed however little of it is
    // used.
    static std::vector<Record> listRecords(const BlobPtr& part) {
        std::vector<Record> records;
        for (uint64_t at = 0; at < part->size(); at = records.back().span.end) {
            Record& record = records.emplace_back(part, records.size());
            const uint64_t left = part->size() - at;
            if (left < sizeof(int64_t))
                fail("The {} is truncated: the file ends inside its length.", record.place());
            int64_t length = 0;
            part->read(at, {reinterpret_cast<char*>(&length), sizeof length});
            if (length <= 0)
                fail("The {} has the length {}, so this is not an OFRecord file, or it is damaged.",
                     record.place(), length);
            if (static_cast<uint64_t>(length) > left - sizeof length)
                fail("The {} is truncated: it should have {}, and the file has {} left.", record.place(),
                     counted(length, "byte"), formatCount(left - sizeof length));
            record.span = {at + sizeof length, at + sizeof length + length};
        }
        return records;
    }

    Record nextInOrder() {
        for (int64_t tried = 0; !current_ || position_ == current_->size(); ++tried) {
            if (tried == options_.parts)
                fail("The data set in {} holds no records.", quote(options_.folder.string()));
            const auto [entry, isNew] = parts_.try_emplace(nextPart_);
            if (isNew) entry->second = listRecords(wholeFile(pathOf(nextPart_)));
            current_ = &entry->second;
            position_ = 0;
            nextPart_ = (nextPart_ + 1) % options_.parts;
        }
        return (*current_)[position_++];
    }

    const OfRecordOptions& options_;
    std::mt19937_64 random_;
    std::map<int64_t, std::vector<Record>> parts_;
    const std::vector<Record>* current_ = nullptr;
    size_t position_ = 0;
    int64_t nextPart_ = 0;
    std::vector<Record> buffer_;
};

// The field of the feature's list, whose number tells the kind.
wire::Field findList(wire::Reader& in, const std::string& name) {
    std::vector<std::string> names;
    std::optional<wire::Span> found;
    in.forEach(in.all(), [&](const wire::Field& entry) {
        if (entry.tag != wire::bytes(1)) return;
        wire::Span feature;
        std::string& key = names.emplace_back();
        in.forEach(entry.payload, [&](const wire::Field& field) {
            if (field.tag == wire::bytes(1)) key = in.text(field.payload);
            if (field.tag == wire::bytes(2)) feature = field.payload;
        });
        if (key == name) found = feature;
    });
    if (!found)
        fail("it has no feature {}, but {}", quote(name),
             names.empty() ? "none at all" : quoteSome(names, 12));
    wire::Field list;
    in.forEach(*found, [&](const wire::Field& field) {
        if (field.kind() == wire::Kind::Bytes && field.number() <= kInt64s) list = field;
    });
    return list;
}

template <class Element>
void appendFixed(std::string_view bytes, std::vector<Number>& values) {
    if (bytes.size() % sizeof(Element) != 0) fail("a list of numbers is damaged");
    for (size_t at = 0; at < bytes.size(); at += sizeof(Element)) {
        Element value{};
        std::memcpy(&value, &bytes[at], sizeof value);
        values.push_back(value);
    }
}

std::vector<Number> readList(wire::Reader& in, const wire::Field& list, ElementType wanted) {
    std::vector<Number> values;
    std::vector<int64_t> integers;
    size_t strings = 0;
    in.forEach(list.payload, [&](const wire::Field& field) {
        if (field.number() != 1) return;
        if (list.number() >= kInt32s) return in.appendIntegers(field, integers);
        const std::string bytes = in.text(field.payload);
        if (list.number() == kFloats) return appendFixed<float>(bytes, values);
        if (list.number() == kDoubles) return appendFixed<double>(bytes, values);
        if (++strings > 1) fail("a feature holds several byte strings, and raw decoding takes one");
        // OneFlow takes each byte for an int8, and its cast to uint8 gives the byte back.
        if (wanted == ElementType::UInt8) {
            appendFixed<uint8_t>(bytes, values);
        } else {
            appendFixed<int8_t>(bytes, values);
        }
    });
    for (const int64_t value : integers)
        values.push_back(list.number() == kInt32s ? static_cast<int32_t>(value) : value);
    return values;
}

}  // namespace

std::string decodeOfFeature(const BlobPtr& record, const OfFeature& feature) {
    wire::Reader in(record);
    std::vector<Number> values = readList(in, findList(in, feature.name), feature.element);
    if (elementCount(feature.dims) != values.size())
        fail("its feature {} has {}, which do not fill the shape {}", quote(feature.name),
             counted(values.size(), "value"), toString(toShape(feature.dims)));
    for (Number& value : isFloat(feature.element) ? std::span<Number>() : values) {
        value = feature.element == ElementType::Bool ? (value != 0 ? 1 : 0) : std::trunc(value);
        if (!(value >= lowestValue(feature.element) && value <= traits(feature.element).largest))
            fail("its feature {} has the value {}, which {} cannot hold", quote(feature.name), value,
                 toString(feature.element));
    }
    return makeTensor(feature.element, feature.dims, values)->data->bytes();
}

std::vector<std::vector<TensorPtr>> readOfRecords(const OfRecordOptions& options,
                                                  std::span<const OfFeature> features, int64_t batchSize,
                                                  int64_t batches) {
    for (const auto& [count, lowest, what] : {std::tuple(options.parts, 1, "number of parts"),
                                              {batchSize, 1, "batch size"},
                                              {batches, 1, "number of batches"},
                                              {options.shuffleBuffer, 0, "shuffle buffer"}}) {
        if (count < lowest || count > kMostRecords)
            fail("The {} must be from {} to {}.", what, lowest, formatCount(kMostRecords));
    }
    if (options.suffixLength > kLongestSuffix) fail("The suffix length must be at most {}.", kLongestSuffix);
    for (const OfFeature& feature : features) {
        const ElementTraits& element = traits(feature.element);
        if (element.kind == NumberKind::Complex || element.bits < (isFloat(feature.element) ? 16 : 8))
            fail("A feature cannot be read as {}.", toString(feature.element));
        if (static_cast<Number>(elementCount(feature.dims).value_or(UINT64_MAX)) * element.bits / 8 *
                batchSize * batches >
            kMostBytes)
            fail("The batches of {} would take over {}.", quote(feature.name), formatBytes(kMostBytes));
    }
    RecordStream stream(options);
    std::vector<std::vector<TensorPtr>> result(batches);
    for (std::vector<TensorPtr>& batch : result) {
        std::vector<std::string> raw(features.size());
        for (int64_t row = 0; row < batchSize; ++row) {
            const Record record = stream.next();
            const BlobPtr bytes = ownedBlob(record.part->bytes(record.span.begin, record.span.size()));
            for (size_t i = 0; i < features.size(); ++i) {
                const auto values = attempt([&] { return decodeOfFeature(bytes, features[i]); });
                if (!values) fail("Cannot use {}: {}.", record.place(), values.error().message);
                raw[i] += *values;
            }
        }
        for (size_t i = 0; i < features.size(); ++i) {
            std::vector<int64_t> dims = features[i].dims;
            dims.insert(dims.begin(), batchSize);
            batch.push_back(withData({}, features[i].element, dims, ownedBlob(std::move(raw[i]))));
        }
    }
    return result;
}

}  // namespace scalpel
