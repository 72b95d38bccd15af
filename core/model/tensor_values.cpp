#include "core/model/tensor_values.h"

#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace scalpel {
namespace {

static_assert(std::endian::native == std::endian::little, "Raw tensor data is read in place");
static_assert(std::numeric_limits<Number>::digits >= 64);

// A binary floating-point format with a sign bit and subnormals.
struct SmallFloat {
    enum class Specials : uint8_t { Ieee, AllOnesIsNan, NegativeZeroIsNan, None };
    int exponentBits;
    int mantissaBits;
    int bias;
    Specials specials;

    Number decode(uint64_t bits) const {
        const uint64_t mantissaMask = (1U << mantissaBits) - 1;
        const int topExponent = (1 << exponentBits) - 1;
        const uint64_t mantissa = bits & mantissaMask;
        const int exponent = static_cast<int>(bits >> mantissaBits) & topExponent;
        const Number sign = (bits >> (exponentBits + mantissaBits)) != 0 ? -1 : 1;
        if (specials == Specials::Ieee && exponent == topExponent)
            return mantissa != 0 ? NAN : sign * INFINITY;
        if (specials == Specials::AllOnesIsNan && exponent == topExponent && mantissa == mantissaMask)
            return NAN;
        if (specials == Specials::NegativeZeroIsNan && sign < 0 && exponent == 0 && mantissa == 0) return NAN;
        const uint64_t significand = exponent == 0 ? mantissa : mantissa + mantissaMask + 1;
        return sign *
               std::ldexp(static_cast<Number>(significand), std::max(exponent, 1) - bias - mantissaBits);
    }
};

Number decode(uint64_t bits, ElementType element) {
    using enum ElementType;
    using enum SmallFloat::Specials;
    switch (element) {
        case Float: return std::bit_cast<float>(static_cast<uint32_t>(bits));
        case Double: return std::bit_cast<double>(bits);
        case Float16: return SmallFloat{5, 10, 15, Ieee}.decode(bits);
        case BFloat16: return SmallFloat{8, 7, 127, Ieee}.decode(bits);
        case Float8E4M3FN: return SmallFloat{4, 3, 7, AllOnesIsNan}.decode(bits);
        case Float8E4M3FNUZ: return SmallFloat{4, 3, 8, NegativeZeroIsNan}.decode(bits);
        case Float8E5M2: return SmallFloat{5, 2, 15, Ieee}.decode(bits);
        case Float8E5M2FNUZ: return SmallFloat{5, 2, 16, NegativeZeroIsNan}.decode(bits);
        case Float4E2M1: return SmallFloat{2, 1, 1, None}.decode(bits);
        case Float8E8M0: return bits == 0xFF ? NAN : std::ldexp(1.0L, static_cast<int>(bits) - 127);
        default: break;
    }
    if (traits(element).kind != NumberKind::Signed) return static_cast<Number>(bits);
    const int unused = 64 - traits(element).bits;
    return static_cast<Number>(static_cast<int64_t>(bits << unused) >> unused);
}

uint64_t encode(Number value, ElementType element) {
    const auto single = std::bit_cast<uint32_t>(static_cast<float>(value));
    switch (element) {
        case ElementType::Float: return single;
        case ElementType::Double: return std::bit_cast<uint64_t>(static_cast<double>(value));
        case ElementType::Float16: return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
        case ElementType::BFloat16: return (uint64_t{single} + 0x7FFF + (single >> 16 & 1)) >> 16;
        default:
            return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                             : static_cast<uint64_t>(value);
    }
}

bool isVarintEncoded(const Tensor& tensor) {
    return tensor.encoding == Encoding::Int32s || tensor.encoding == Encoding::Int64s ||
           tensor.encoding == Encoding::UInt64s;
}

// Each varint holds one element, or one byte of packed elements.
std::string unpackVarints(std::string_view varints, ElementType element) {
    const size_t width = std::clamp(traits(element).bits / 8, 1, 8);
    std::string raw;
    uint64_t value = 0;
    int shift = 0;
    for (const char byte : varints) {
        if (shift < 64) value |= static_cast<uint64_t>(byte & 0x7F) << std::exchange(shift, shift + 7);
        if ((byte & 0x80) != 0) continue;
        raw.append(std::bit_cast<std::array<char, 8>>(std::exchange(value, 0)).data(), width);
        shift = 0;
    }
    return raw;
}

}  // namespace

BlobPtr rawData(const Tensor& tensor) {
    if (!tensor.data) return ownedBlob({});
    return isVarintEncoded(tensor) ? ownedBlob(unpackVarints(tensor.data->bytes(), tensor.element))
                                   : tensor.data;
}

std::vector<Number> readLeadingNumbers(const Tensor& tensor, uint64_t count) {
    constexpr uint64_t kLongestVarint = 10;
    const ElementTraits& element = traits(tensor.element);
    if (!tensor.data || element.kind == NumberKind::None || element.kind == NumberKind::Complex) return {};
    count = std::min(count, elementCount(tensor.dims).value_or(0));
    const uint64_t bits = element.bits;
    const uint64_t wanted = isVarintEncoded(tensor) ? count * kLongestVarint : (count * bits + 7) / 8;
    std::string raw =
        attempt([&] { return tensor.data->bytes(0, std::min(wanted, tensor.data->size())); }).value_or("");
    if (isVarintEncoded(tensor)) raw = unpackVarints(raw, tensor.element);

    std::vector<Number> numbers(std::min(count, raw.size() * 8 / bits));
    for (size_t i = 0; i < numbers.size(); ++i) {
        uint64_t word = 0;
        std::memcpy(&word, &raw[i * bits / 8], (bits + 7) / 8);
        if (bits < 8) word = word >> (i * bits % 8) & ((1U << bits) - 1);
        numbers[i] = decode(word, tensor.element);
    }
    return numbers;
}

std::optional<std::vector<Number>> readNumbers(const Tensor& tensor, uint64_t most) {
    const auto count = elementCount(tensor.dims);
    if (!count || *count > most) return std::nullopt;
    auto numbers = readLeadingNumbers(tensor, *count);
    if (numbers.size() != *count) return std::nullopt;
    return numbers;
}

TensorPtr makeTensor(ElementType element, std::vector<int64_t> dims, std::span<const Number> values,
                     std::string name) {
    std::string raw;
    for (const Number value : values) {
        raw.append(std::bit_cast<std::array<char, 8>>(encode(value, element)).data(),
                   traits(element).bits / 8);
    }
    return std::make_shared<Tensor>(Tensor{.name = std::move(name),
                                           .element = element,
                                           .dims = std::move(dims),
                                           .data = ownedBlob(std::move(raw))});
}

TensorPtr makeInt64s(std::span<const int64_t> values) {
    return makeTensor(ElementType::Int64, {std::ssize(values)},
                      std::vector<Number>(values.begin(), values.end()));
}

TensorPtr withName(const TensorPtr& tensor, std::string name) {
    auto named = std::make_shared<Tensor>(*tensor);
    named->name = std::move(name);
    return named;
}

TensorPtr withData(const Tensor& source, ElementType element, std::vector<int64_t> dims, BlobPtr raw) {
    return std::make_shared<Tensor>(Tensor{.name = source.name,
                                           .element = element,
                                           .dims = std::move(dims),
                                           .data = std::move(raw),
                                           .other = source.other,
                                           .prefersExternal = source.external || source.prefersExternal});
}

TensorPtr transposed(const TensorPtr& matrix) {
    const BlobPtr source = rawData(*matrix);
    const auto rows = static_cast<size_t>(matrix->dims[0]);
    const auto columns = static_cast<size_t>(matrix->dims[1]);
    const auto width = static_cast<size_t>(traits(matrix->element).bits / 8);
    const auto compute = [=](uint64_t offset, std::span<char> out) {
        constexpr size_t kRowsAtOnce = 64;
        const size_t first = offset / (rows * width);
        const size_t wanted = out.size() / (rows * width);
        for (size_t top = 0; top < rows; top += kRowsAtOnce) {
            const size_t count = std::min(kRowsAtOnce, rows - top);
            const std::string band = source->bytes(top * columns * width, count * columns * width);
            for (size_t column = 0; column < wanted; ++column) {
                char* to = &out[(column * rows + top) * width];
                const char* from = &band[(first + column) * width];
                // A copy of a fixed length is one instruction, and any other is a call.
                if (width == sizeof(float)) {
                    for (size_t row = 0; row < count; ++row)
                        std::memcpy(to + row * sizeof(float), from + row * columns * sizeof(float),
                                    sizeof(float));
                } else {
                    for (size_t row = 0; row < count; ++row)
                        std::memcpy(to + row * width, from + row * columns * width, width);
                }
            }
        }
    };
    return withData(*matrix, matrix->element, {matrix->dims[1], matrix->dims[0]},
                    computedBlob(source->size(), rows * width, compute));
}

std::string formatNumber(Number value, ElementType element) {
    if (element == ElementType::Bool) return value != 0 ? "true" : "false";
    if (isInteger(element) && std::abs(value) <= INT64_MAX && value == std::trunc(value))
        return std::to_string(static_cast<int64_t>(value));
    if (isInteger(element)) return formatted("{:.0f}", value);
    if (element == ElementType::Double) return formatted("{}", static_cast<double>(value));
    return formatted("{}", static_cast<float>(value));
}

std::string formatValues(const Tensor& tensor, uint64_t most) {
    std::vector<std::string> parts;
    for (const std::string& text : tensor.strings | std::views::take(most)) parts.push_back(quote(text));
    for (const Number value : readLeadingNumbers(tensor, most))
        parts.push_back(formatNumber(value, tensor.element));
    if (parts.size() != elementCount(tensor.dims)) parts.emplace_back("…");
    return tensor.dims.empty() ? parts.front() : "[" + join(parts, ", ") + "]";
}

}  // namespace scalpel
