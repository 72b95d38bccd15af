#include "core/model/tensor.h"

#include <algorithm>

namespace scalpel {

std::string_view ExternalData::entry(std::string_view key) const {
    const auto found = std::ranges::find_last(entries, key, &KeyValue::key);
    return found.empty() ? std::string_view() : found.front().value;
}

uint64_t Tensor::storedSize() const {
    uint64_t size = data ? data->size() : 0;
    for (const std::string& text : strings) size += text.size();
    return size;
}

std::optional<uint64_t> elementCount(std::span<const int64_t> dims) {
    constexpr uint64_t kLargest = uint64_t{1} << 56;  // Its size in bits still fits.
    if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) return std::nullopt;
    if (std::ranges::contains(dims, 0)) return 0;
    uint64_t count = 1;
    for (const int64_t dim : dims) {
        if (__builtin_mul_overflow(count, dim, &count) || count > kLargest) return std::nullopt;
    }
    return count;
}

std::optional<uint64_t> rawSize(const Tensor& tensor) {
    const auto count = elementCount(tensor.dims);
    const int bits = traits(tensor.element).bits;
    if (!count || bits == 0) return std::nullopt;
    return (*count * bits + 7) / 8;
}

}  // namespace scalpel
