#pragma once

#include <algorithm>

#include "core/model/tensor.h"

// For loops over many float32 values, which must neither hold them all nor decode them one by one.

#ifdef __x86_64__
#define SCALPEL_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define SCALPEL_VECTORISED
#endif

namespace scalpel {

// Positive floats are ordered like their bits, which a compiler may compare in any order.
inline constexpr uint32_t kMagnitudeBits = 0x7FFFFFFF;
inline constexpr uint32_t kInfinityBits = 0x7F800000;

// Small enough to stay in the processor's cache between the read and the work on it.
inline constexpr size_t kPieceElements = 64 << 10;

template <class Element>
void readElements(const Blob& blob, uint64_t first, std::span<Element> out) {
    blob.read(first * sizeof(Element), {reinterpret_cast<char*>(out.data()), out.size_bytes()});
}

template <class Element, class Visit>
void forEachPiece(const Blob& blob, uint64_t first, uint64_t count, const Visit& visit) {
    std::vector<Element> piece;
    for (uint64_t done = 0; done < count; done += piece.size()) {
        piece.resize(std::min<uint64_t>(kPieceElements, count - done));
        readElements<Element>(blob, first + done, piece);
        visit(std::span<const Element>(piece));
    }
}

// The raw values of a tensor of floats. Fails if the file has too few or too many.
BlobPtr wholeFloats(const Tensor& tensor);

// Of any type of real numbers.
std::vector<float> readFloats(const Tensor& tensor);

TensorPtr makeFloats(std::vector<int64_t> dims, std::span<const float> values);

}  // namespace scalpel
