#include "core/model/half.h"

#include <algorithm>
#include <cstring>

#include "core/model/floats.h"
#include "core/model/tensor_values.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace scalpel {
namespace {

#ifdef __x86_64__
// Returns how many it converted.
[[gnu::target("avx,f16c")]] size_t convertEights(std::span<const float> floats, char* halves) {
    size_t done = 0;
    for (; done + 8 <= floats.size(); done += 8) {
        const __m128i eight = _mm256_cvtps_ph(_mm256_loadu_ps(&floats[done]), _MM_FROUND_TO_NEAREST_INT);
        std::memcpy(halves + 2 * done, &eight, sizeof eight);
    }
    return done;
}

[[gnu::target("avx,f16c")]] size_t restoreEights(std::span<const _Float16> halves, char* floats) {
    size_t done = 0;
    for (__m128i eight; done + 8 <= halves.size(); done += 8) {
        std::memcpy(&eight, &halves[done], sizeof eight);
        const __m256 wide = _mm256_cvtph_ps(eight);
        std::memcpy(floats + 4 * done, &wide, sizeof wide);
    }
    return done;
}

bool convertsEights() {
    return __builtin_cpu_supports("f16c") && __builtin_cpu_supports("avx");
}
#endif

void convertFromFloat16(std::span<const _Float16> halves, char* floats) {
    size_t done = 0;
#ifdef __x86_64__
    if (convertsEights()) done = restoreEights(halves, floats);
#endif
    for (; done < halves.size(); ++done) {
        const auto wide = static_cast<float>(halves[done]);
        std::memcpy(floats + 4 * done, &wide, sizeof wide);
    }
}

void convertToFloat16(std::span<const float> floats, char* halves) {
    size_t done = 0;
#ifdef __x86_64__
    if (convertsEights()) done = convertEights(floats, halves);
#endif
    for (; done < floats.size(); ++done) {
        const auto half = static_cast<_Float16>(floats[done]);
        std::memcpy(halves + 2 * done, &half, sizeof half);
    }
}

// The lowest float32, which masks are made of, would round to infinity, and give NaN when multiplied by 0.
SCALPEL_VECTORISED void convertToBFloat16(const float* floats, size_t count, char* halves) {
    constexpr uint32_t kLargest = 0x7F7F;
    constexpr uint32_t kQuiet = 0x40;
    for (size_t i = 0; i < count; ++i) {
        const auto bits = std::bit_cast<uint32_t>(floats[i]);
        const uint32_t size = bits & kMagnitudeBits;
        const uint32_t rounded = std::min((size + 0x7FFF + (size >> 16 & 1)) >> 16, kLargest);
        const uint32_t special = size >> 16 | (size > kInfinityBits ? kQuiet : 0);
        const auto half =
            static_cast<uint16_t>((bits ^ size) >> 16 | (size < kInfinityBits ? rounded : special));
        std::memcpy(halves + 2 * i, &half, sizeof half);
    }
}

// Zero wraps round to the top when 1 is taken off.
SCALPEL_VECTORISED void widen(const uint32_t* words, size_t count, uint32_t& belowSmallest,
                              uint32_t& largest) {
    uint32_t low = belowSmallest;
    uint32_t high = largest;
    for (size_t i = 0; i < count; ++i) {
        const uint32_t absolute = words[i] & kMagnitudeBits;
        const uint32_t finite = absolute < kInfinityBits ? absolute : 0;
        low = std::min(low, finite - 1);
        high = std::max(high, finite);
    }
    belowSmallest = low;
    largest = high;
}

}  // namespace

TensorPtr toHalf(const Tensor& tensor, ElementType half) {
    const BlobPtr source = wholeFloats(tensor);
    const auto compute = [source, half](uint64_t offset, std::span<char> out) {
        char* next = out.data();
        forEachPiece<float>(*source, offset / 2, out.size() / 2, [&](std::span<const float> piece) {
            if (half == ElementType::Float16) {
                convertToFloat16(piece, next);
            } else {
                convertToBFloat16(piece.data(), piece.size(), next);
            }
            next += 2 * piece.size();
        });
    };
    return withData(tensor, half, tensor.dims, computedBlob(source->size() / 4 * 2, 2, compute));
}

TensorPtr fromFloat16(const Tensor& tensor) {
    const BlobPtr source = wholeFloats(tensor);
    const auto compute = [source](uint64_t offset, std::span<char> out) {
        char* next = out.data();
        forEachPiece<_Float16>(*source, offset / 4, out.size() / 4, [&](std::span<const _Float16> piece) {
            convertFromFloat16(piece, next);
            next += 4 * piece.size();
        });
    };
    return withData(tensor, ElementType::Float, tensor.dims, computedBlob(source->size() * 2, 4, compute));
}

Magnitudes magnitudesOf(const Tensor& tensor) {
    const BlobPtr source = rawData(tensor);
    uint32_t belowSmallest = UINT32_MAX;
    uint32_t largest = 0;
    forEachPiece<uint32_t>(*source, 0, source->size() / 4, [&](std::span<const uint32_t> piece) {
        widen(piece.data(), piece.size(), belowSmallest, largest);
    });
    return {std::bit_cast<float>(belowSmallest + 1), std::bit_cast<float>(largest)};
}

}  // namespace scalpel
