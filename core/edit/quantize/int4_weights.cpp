#include "core/edit/quantize/int4_weights.h"

#include <cstring>

#include "core/edit/quantize/int8_weights.h"
#include "core/edit/quantize/rounding.h"
#include "core/model/floats.h"
#include "core/model/tensor_values.h"
#include "core/os/parallel.h"

// The loops run along the rows, across many blocks at once, so that they are vectorised.

namespace scalpel {
namespace {

using Layout = Int4Packer::Layout;

constexpr int32_t kZeroCode = 8;
constexpr size_t kCodesInWord = 8;
constexpr size_t kRowsInTask = 128;  // They fill a cache line of each column's codes.

struct Matrix {
    size_t rows = 0;
    size_t columns = 0;
    size_t blockSize = 0;

    size_t blocks() const { return (rows + blockSize - 1) / blockSize; }
};

// The value that is furthest from zero. A NaN is furthest, and so spoils its block as it spoiled the product.
SCALPEL_VECTORISED void findExtremes(const float* row, size_t count, uint32_t* __restrict extremes) {
    for (size_t i = 0; i < count; ++i)
        extremes[i] = std::max(extremes[i], std::rotl(std::bit_cast<uint32_t>(row[i]), 1));
}

// There are eight codes below zero and seven above, so a scale of the right sign gives the extreme the
// eighth.
SCALPEL_VECTORISED void findScales(const uint32_t* extremes, size_t count, bool mayBeNegative,
                                   float* __restrict scales, float* __restrict inverses) {
    constexpr auto kSmallest = std::bit_cast<uint32_t>(kSmallestScale);
    const float divisor = mayBeNegative ? -kZeroCode : kZeroCode - 0.5F;
    const uint32_t signs = mayBeNegative ? 1 : 0;
    for (size_t i = 0; i < count; ++i) {
        const uint32_t bits = std::max(extremes[i] >> 1, kSmallest) | (extremes[i] & signs) << 31;
        scales[i] = std::bit_cast<float>(bits) / divisor;
        inverses[i] = 1 / scales[i];
    }
}

SCALPEL_VECTORISED void addCodes(const float* row, const float* inverses, size_t count, size_t place,
                                 uint32_t* __restrict words) {
    const auto shift = static_cast<uint32_t>(4 * place);
    for (size_t i = 0; i < count; ++i) {
        const int32_t code = std::clamp(roundToEven(row[i] * inverses[i]), -kZeroCode, kZeroCode - 1);
        words[i] |= static_cast<uint32_t>(code + kZeroCode) << shift;
    }
}

// One block of every column.
class Band {
public:
    Band(const Matrix& matrix, Layout layout)
        : matrix_(matrix),
          layout_(layout),
          values_(matrix.blockSize * matrix.columns),
          extremes_(matrix.columns),
          scales_(matrix.columns),
          inverses_(matrix.columns),
          words_(values_.size() / kCodesInWord) {}

    void quantise(const Blob& source, size_t block) {
        const size_t columns = matrix_.columns;
        const size_t top = block * matrix_.blockSize;
        const size_t count = std::min(matrix_.blockSize, matrix_.rows - top) * columns;
        readElements(source, top * columns, std::span(values_).first(count));
        std::ranges::fill(std::span(values_).subspan(count), 0);
        std::ranges::fill(extremes_, 0);
        std::ranges::fill(words_, 0);
        for (size_t row = 0; row < matrix_.blockSize; ++row)
            findExtremes(&values_[row * columns], columns, extremes_.data());
        findScales(extremes_.data(), columns, layout_ == Layout::MatMulNBits, scales_.data(),
                   inverses_.data());
        for (size_t row = 0; row < matrix_.blockSize; ++row)
            addCodes(&values_[row * columns], inverses_.data(), columns, row % kCodesInWord,
                     &words_[row / kCodesInWord * columns]);
    }

    void storeByColumn(size_t block, char* codes, float* scales) const {
        const size_t words = matrix_.blockSize / kCodesInWord;
        const size_t columns = matrix_.columns;
        const size_t blocks = matrix_.blocks();
        for (size_t column = 0; column < columns; ++column) {
            const size_t place = column * blocks + block;
            scales[place] = scales_[column];
            for (size_t word = 0; word < words; ++word)
                std::memcpy(codes + (place * words + word) * sizeof(uint32_t),
                            &words_[word * columns + column], sizeof(uint32_t));
        }
    }

    // A block has an even number of rows, so it starts at a whole byte.
    void storeByRow(size_t block, char* codes, float* scales) const {
        const size_t columns = matrix_.columns;
        std::ranges::copy(scales_, scales + block * columns);
        const size_t top = block * matrix_.blockSize;
        for (size_t row = 0, place = top * columns; row < std::min(matrix_.blockSize, matrix_.rows - top);
             ++row) {
            for (size_t column = 0; column < columns; ++column, ++place) {
                const uint32_t code =
                    words_[row / kCodesInWord * columns + column] >> 4 * (row % kCodesInWord) & 0xF;
                const uint32_t earlier = place % 2 == 0 ? 0 : static_cast<uint8_t>(codes[place / 2]);
                codes[place / 2] = static_cast<char>(earlier | (code ^ kZeroCode) << 4 * (place % 2));
            }
        }
    }

private:
    Matrix matrix_;
    Layout layout_;
    std::vector<float> values_;
    std::vector<uint32_t> extremes_;  // With the sign in the lowest bit.
    std::vector<float> scales_;
    std::vector<float> inverses_;
    std::vector<uint32_t> words_;  // Each has the codes of eight rows of a column.
};

}  // namespace

struct Int4Packer::Shared {
    Layout layout;
    size_t blockSize;

    std::mutex mutex;
    BlobPtr packedSource;
    std::vector<char> codes;
    std::vector<float> scales;

    void compute(const BlobPtr& source, const Matrix& matrix, bool isTransposed, size_t codeBytes) {
        if (source == packedSource) return;
        packedSource = nullptr;
        codes.resize(codeBytes);
        scales.resize(matrix.blocks() * matrix.columns);
        const BlobPtr floats = isTransposed ? ownedBlob(source->bytes()) : source;
        const size_t blocksInTask = std::max<size_t>(kRowsInTask / blockSize, 1);
        forEachInParallel((matrix.blocks() + blocksInTask - 1) / blocksInTask, [&](size_t task) {
            Band band(matrix, layout);
            for (size_t block = task * blocksInTask;
                 block < std::min((task + 1) * blocksInTask, matrix.blocks()); ++block) {
                band.quantise(*floats, block);
                (band.*(layout == Layout::Standard ? &Band::storeByRow : &Band::storeByColumn))(
                    block, codes.data(), scales.data());
            }
        });
        packedSource = source;
    }
};

Int4Packer::Int4Packer(Layout layout, int64_t blockSize)
    : shared_(std::make_shared<Shared>(layout, static_cast<size_t>(blockSize))) {}

Int4Packer::Packed Int4Packer::pack(const TensorPtr& weight, bool isTransposed) const {
    wholeFloats(*weight);
    const TensorPtr upright = isTransposed ? transposed(weight) : weight;
    const Matrix matrix{static_cast<size_t>(upright->dims[0]), static_cast<size_t>(upright->dims[1]),
                        shared_->blockSize};
    const auto blocks = static_cast<int64_t>(matrix.blocks());
    const int64_t columns = upright->dims[1];
    const bool isStandard = shared_->layout == Layout::Standard;
    const size_t codeBytes =
        ((isStandard ? matrix.rows : matrix.blocks() * matrix.blockSize) * matrix.columns + 1) / 2;
    const auto blobOf = [&, source = rawData(*upright)](uint64_t size, auto member) {
        return computedBlob(size, 1, [=, shared = shared_](uint64_t offset, std::span<char> out) {
            const std::scoped_lock lock(shared->mutex);
            shared->compute(source, matrix, isTransposed, codeBytes);
            std::memcpy(out.data(), reinterpret_cast<const char*>(((*shared).*member).data()) + offset,
                        out.size());
        });
    };
    const BlobPtr codes = blobOf(codeBytes, &Shared::codes);
    const BlobPtr scales = blobOf(matrix.blocks() * matrix.columns * sizeof(float), &Shared::scales);
    if (isStandard)
        return {withData(*weight, ElementType::Int4, upright->dims, codes),
                withData(*weight, ElementType::Float, {blocks, columns}, scales)};
    return {withData(*weight, ElementType::UInt8,
                     {columns, blocks, static_cast<int64_t>(matrix.blockSize / 2)}, codes),
            withData(*weight, ElementType::Float, {columns, blocks}, scales)};
}

}  // namespace scalpel
