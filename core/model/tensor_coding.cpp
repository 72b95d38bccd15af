#include "core/model/tensor_coding.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/error.h"

namespace scalpel {
namespace {

std::vector<Number> decode(ElementType element, std::string raw) {
    const auto count = static_cast<int64_t>(raw.size() * 8 / traits(element).bits);
    return readLeadingNumbers({.element = element, .dims = {count}, .data = ownedBlob(std::move(raw))},
                              count);
}

// As ONNX's Cast rounds: a tie goes to the even code, and what the type cannot reach to its largest number.
size_t nearestCode(std::span<const Number> all, Number value, Number largest) {
    const Number reachable = std::clamp(value, -2 * largest, largest);
    const auto distance = [&](size_t code) -> std::pair<Number, size_t> {
        if (all[code] == value || (std::isnan(all[code]) && std::isnan(value))) return {-1, 0};
        const Number gap = std::abs(all[code] - reachable);
        return {std::isnan(gap) ? INFINITY : gap, code % 2};
    };
    return std::ranges::min(std::views::iota(size_t{0}, all.size()), {}, distance);
}

ElementType realType(ElementType element) {
    if (element == ElementType::Complex64) return ElementType::Float;
    return element == ElementType::Complex128 ? ElementType::Double : element;
}

}  // namespace

std::string encodeNumbers(ElementType element, std::span<const Number> values) {
    const ElementTraits& type = traits(element);
    if (type.kind == NumberKind::None || type.kind == NumberKind::Complex)
        fail("Values of {} cannot be given as numbers.", toString(element));
    if (type.bits >= (isFloat(element) ? 16 : 8)) return makeTensor(element, {}, values)->data->bytes();
    // These types have so few values that all can be tried.
    std::vector<Number> all(1U << type.bits);
    for (size_t code = 0; code < all.size(); ++code)
        all[code] = decode(element, {static_cast<char>(code)}).front();
    std::string raw((values.size() * type.bits + 7) / 8, '\0');
    for (size_t i = 0; i < values.size(); ++i) {
        const size_t code = nearestCode(all, values[i], type.largest);
        raw[i * type.bits / 8] = static_cast<char>(raw[i * type.bits / 8] | code << (i * type.bits % 8));
    }
    return raw;
}

NumberReader::NumberReader(const Tensor& tensor) : element_(realType(tensor.element)), raw_(rawData(tensor)) {
    if (traits(element_).bits == 0) return;
    const uint64_t declared = elementCount(tensor.dims).value_or(0) * (element_ == tensor.element ? 1 : 2);
    count_ = std::min(declared, raw_->size() * 8 / traits(element_).bits);
}

std::vector<Number> NumberReader::read(uint64_t first, uint64_t count) const {
    if (first >= count_) return {};
    count = std::min(count, count_ - first);
    const uint64_t bits = traits(element_).bits;
    const uint64_t start = first * bits / 8;
    std::vector<Number> numbers =
        decode(element_, raw_->bytes(start, ((first + count) * bits + 7) / 8 - start));
    numbers.erase(numbers.begin(), numbers.begin() + static_cast<ptrdiff_t>(first - start * 8 / bits));
    numbers.resize(count);
    return numbers;
}

void NumberReader::forEachPiece(const std::function<void(uint64_t, std::span<const Number>)>& visit) const {
    constexpr uint64_t kPiece = 32 << 10;
    for (uint64_t first = 0; first < count_; first += kPiece) visit(first, read(first, kPiece));
}

}  // namespace scalpel
