#include "core/io/npy.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/text.h"
#include "core/io/wire_writer.h"
#include "core/model/tensor_coding.h"

namespace scalpel {
namespace {

using enum ElementType;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint64_t kLongestHeader = 1 << 20;
constexpr uint64_t kLargestInMemory = 16 << 20;

constexpr std::array<std::pair<std::string_view, ElementType>, 15> kTypes = {
    {{"f2", Float16},
     {"f4", Float},
     {"f8", Double},
     {"i1", Int8},
     {"i2", Int16},
     {"i4", Int32},
     {"i8", Int64},
     {"u1", UInt8},
     {"u2", UInt16},
     {"u4", UInt32},
     {"u8", UInt64},
     {"b1", Bool},
     {"c8", Complex64},
     {"c16", Complex128},
     // NumPy has no bfloat16, and saves that of ml_dtypes as two plain bytes.
     {"V2", BFloat16}}};

// The text after a key of the header's dictionary, from after `open` up to `close`.
std::string_view field(std::string_view header, std::string_view key, std::string_view open,
                       std::string_view close) {
    const size_t colon = header.find(':', header.find(key));
    const size_t start = header.find_first_of(open, colon);
    const size_t end = start == std::string_view::npos ? start : header.find_first_of(close, start + 1);
    if (end == std::string_view::npos) fail("its header has no {}", key);
    return trim(header.substr(start + 1, end - start - 1));
}

std::string toRowMajor(const std::string& raw, std::span<const int64_t> dims, size_t width) {
    std::string result(raw.size(), '\0');
    for (size_t i = 0; i < raw.size() / width; ++i) {
        size_t target = 0;
        size_t rest = i;
        for (const int64_t dim : dims) target = target * dim + std::exchange(rest, rest / dim) % dim;
        raw.copy(&result[target * width], width, i * width);
    }
    return result;
}

// NumPy pads its strings with zeros, and keeps text as UTF-32.
std::string decodeString(std::string_view item, bool isText) {
    std::string text(item);
    if (isText) {
        std::u32string codes(item.size() / sizeof(char32_t), U'\0');
        std::memcpy(codes.data(), item.data(), codes.size() * sizeof(char32_t));
        if (!attempt([&] { text = Path(codes).string(); })) fail("one of its strings is not Unicode text");
    }
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
}

BlobPtr converted(const Tensor& tensor, ElementType element) {
    const uint64_t width = traits(element).bits / 8;
    const NumberReader reader(tensor);
    return computedBlob(
        reader.count() * width, width, [reader, element, width](uint64_t offset, std::span<char> out) {
            for (uint64_t done = 0; done < out.size();) {
                const uint64_t count = std::min<uint64_t>((out.size() - done) / width, 32 << 10);
                done += encodeNumbers(element, reader.read((offset + done) / width, count))
                            .copy(&out[done], out.size() - done);
            }
        });
}

}  // namespace

TensorPtr decodeNpy(const BlobPtr& file) {
    const std::string lead = file->bytes(0, std::min<uint64_t>(file->size(), 12));
    if (lead.size() < 12 || !lead.starts_with(kMagic)) fail("it is not a .npy file");
    const uint64_t start = lead[6] == 1 ? 10 : 12;
    uint32_t length = 0;
    std::memcpy(&length, &lead[8], start - 8);
    if (length > kLongestHeader || start + length > file->size()) fail("it is truncated");
    const std::string header = file->bytes(start, length);

    const std::string_view descr = field(header, "descr", "'\"[", "'\"]");
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* known = std::ranges::find(kTypes, code, &decltype(kTypes)::value_type::first);
    const bool isText = code.starts_with('U');
    const int64_t letters = isText || code.starts_with('S') ? parseInteger(code.substr(1)).value_or(0) : 0;
    if (known == kTypes.end() && (letters <= 0 || letters > INT32_MAX))
        fail("its type {} is not one of numbers or text", quote(descr));
    Tensor tensor{.element = letters > 0 ? String : known->second};
    for (const std::string& dim : split(field(header, "shape", "(", ")"), ',')) {
        if (!trim(dim).empty()) tensor.dims.push_back(parseInteger(trim(dim)).value_or(-1));
    }
    const uint64_t width = letters > 0 ? letters * (isText ? 4 : 1) : traits(tensor.element).bits / 8;
    const uint64_t count = elementCount(tensor.dims).value_or(UINT64_MAX);
    if (count > (file->size() - start - length) / width) fail("it is truncated, or its shape is wrong");

    std::string raw = file->bytes(start + length, count * width);
    const size_t unit = letters > 0 ? width / letters : code.starts_with('c') ? width / 2 : width;
    for (size_t i = 0; descr.starts_with('>') && i < raw.size(); i += unit)
        std::ranges::reverse(std::span(raw).subspan(i, unit));
    if (field(header, "fortran_order", ":", ",}") == "True") raw = toRowMajor(raw, tensor.dims, width);
    for (uint64_t i = 0; letters > 0 && i < count; ++i)
        tensor.strings.push_back(decodeString(std::string_view(raw).substr(i * width, width), isText));
    if (letters == 0)
        tensor.data =
            raw.size() > kLargestInMemory ? fileBlob({spill(raw)}, raw.size()) : ownedBlob(std::move(raw));
    return std::make_shared<Tensor>(std::move(tensor));
}

TensorPtr readNpy(const Path& path) {
    const auto file = std::make_shared<const InputFile>(path);
    const auto tensor = attempt([&] { return decodeNpy(fileBlob({file}, file->size())); });
    if (!tensor) fail("Cannot read {}: {}.", quote(path.string()), tensor.error().message);
    return *tensor;
}

BlobPtr encodeNpy(const Tensor& tensor) {
    BlobPtr raw = rawData(tensor);
    std::string descr;
    if (tensor.element == String) {
        size_t width = 1;
        for (const std::string& text : tensor.strings) width = std::max(width, text.size());
        std::string padded;
        for (const std::string& text : tensor.strings)
            padded += text + std::string(width - text.size(), '\0');
        raw = ownedBlob(std::move(padded));
        descr = formatted("|S{}", width);
    } else {
        if (raw->size() != rawSize(tensor))
            fail("The values of {} do not fill its shape.", quote(tensor.name));
        const auto find = [](ElementType element) {
            return std::ranges::find(kTypes, element, &decltype(kTypes)::value_type::second);
        };
        ElementType element = tensor.element;
        if (find(element) == kTypes.end() || element == BFloat16) {
            const ElementType byte = lowestValue(element) < 0 ? Int8 : UInt8;
            element = isFloat(element) ? Float : byte;
        }
        if (element != tensor.element) raw = converted(tensor, element);
        descr = formatted("<{}", find(element)->first);
    }
    std::string header = formatted("{{'descr': '{}', 'fortran_order': False, 'shape': (", descr);
    for (const int64_t dim : tensor.dims) header += formatted("{}, ", dim);
    header += "), }";
    header += std::string(63 - (header.size() + 10) % 64, ' ') + '\n';
    header.insert(0, std::string(kMagic) + std::string{1, 0, static_cast<char>(header.size()),
                                                       static_cast<char>(header.size() >> 8)});
    return computedBlob(header.size() + raw->size(), 1, [header, raw](uint64_t offset, std::span<char> out) {
        const size_t copied = offset < header.size() ? header.copy(out.data(), out.size(), offset) : 0;
        if (copied < out.size()) raw->read(offset + copied - header.size(), out.subspan(copied));
    });
}

void writeNpy(const Tensor& tensor, const Path& path, const Progress& progress) {
    wire::Rope rope;
    rope.append(encodeNpy(tensor));
    prepareTarget(path);
    OutputFile file(path);
    rope.writeTo(file, [&](uint64_t) { progress.report(file.size(), rope.size()); });
    file.commit();
}

TensorPtr convertElements(const TensorPtr& tensor, ElementType element) {
    if (tensor->element == element) return tensor;
    const NumberReader reader(*tensor);
    if (reader.element() != tensor->element || tensor->element == String)
        fail("Values of {} cannot become {}.", toString(tensor->element), toString(element));
    std::string raw = encodeNumbers(element, {});
    reader.forEachPiece([&](uint64_t, std::span<const Number> piece) {
        for (const Number value : piece) {
            const bool isInRange = value <= traits(element).largest && value >= lowestValue(element);
            if (isFloat(element) ? std::isfinite(value) && !isInRange
                                 : !isInRange || value != std::trunc(value))
                fail("The value {} does not fit {}.", formatNumber(value, tensor->element),
                     toString(element));
        }
        raw += encodeNumbers(element, piece);
    });
    return withData(*tensor, element, tensor->dims, ownedBlob(std::move(raw)));
}

}  // namespace scalpel
