#include "core/model/half.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/tensor_values.h"

#ifdef __x86_64__
#include <immintrin.h>
#define SCALPEL_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define SCALPEL_VECTORISED
#endif

namespace scalpel {
namespace {

// Small enough to stay in the processor's cache between the read and the work on it.
constexpr size_t kPieceElements = 64 << 10;

template <class Element, class Visit>
void forEachPiece(const Blob& blob, uint64_t first, uint64_t count, const Visit& visit) {
    std::vector<Element> piece;
    for (uint64_t done = 0; done < count; done += piece.size()) {
        piece.resize(std::min<uint64_t>(kPieceElements, count - done));
        blob.read((first + done) * sizeof(Element),
                  {reinterpret_cast<char*>(piece.data()), piece.size() * sizeof(Element)});
        visit(std::span<const Element>(piece));
    }
}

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
#endif

void convert(std::span<const float> floats, char* halves) {
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("f16c") && __builtin_cpu_supports("avx")) done = convertEights(floats, halves);
#endif
    for (; done < floats.size(); ++done) {
        const auto half = static_cast<_Float16>(floats[done]);
        std::memcpy(halves + 2 * done, &half, sizeof half);
    }
}

constexpr uint32_t kInfinityBits = 0x7F800000;

// Positive floats are ordered like their bits. Zero wraps round to the top when 1 is taken off.
SCALPEL_VECTORISED void widen(const uint32_t* words, size_t count, uint32_t& belowSmallest,
                              uint32_t& largest) {
    uint32_t low = belowSmallest;
    uint32_t high = largest;
    for (size_t i = 0; i < count; ++i) {
        const uint32_t absolute = words[i] & 0x7FFFFFFFU;
        const uint32_t finite = absolute < kInfinityBits ? absolute : 0;
        low = std::min(low, finite - 1);
        high = std::max(high, finite);
    }
    belowSmallest = low;
    largest = high;
}

}  // namespace

TensorPtr toHalf(const Tensor& tensor) {
    const BlobPtr source = rawData(tensor);
    if (source->size() != rawSize(tensor))
        fail("{} cannot be converted: it is {}, but has {} of values.", quote(tensor.name),
             toString(tensor.type()), counted(source->size(), "byte"));
    const auto compute = [source](uint64_t offset, std::span<char> out) {
        char* next = out.data();
        forEachPiece<float>(*source, offset / 2, out.size() / 2, [&](std::span<const float> piece) {
            convert(piece, next);
            next += 2 * piece.size();
        });
    };
    return withData(tensor, ElementType::Float16, tensor.dims,
                    computedBlob(source->size() / 4 * 2, 2, compute));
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
