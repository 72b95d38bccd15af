#include "core/edit/inputs/joined_tensors.h"

#include <algorithm>
#include <cmath>

#include "core/model/statistics.h"
#include "core/model/tensor_coding.h"

namespace scalpel {
namespace {

constexpr uint64_t kPiece = 1 << 12;

// Reads a tensor from its start, a piece at a time. A string counts as its hash.
class Cursor {
public:
    explicit Cursor(const Tensor& tensor) {
        for (const std::string& text : tensor.strings) piece_.push_back(std::hash<std::string>()(text));
        if (tensor.element != ElementType::String) reader_.emplace(tensor);
        left_ = reader_ ? reader_->count() : piece_.size();
    }

    uint64_t left() const { return left_; }

    Number next() {
        if (position_ == piece_.size()) {
            piece_ = reader_->read(reader_->count() - left_, std::min(kPiece, left_));
            position_ = 0;
        }
        --left_;
        return piece_[position_++];
    }

private:
    std::optional<NumberReader> reader_;
    std::vector<Number> piece_;
    size_t position_ = 0;
    uint64_t left_ = 0;
};

Number toleranceFor(const Tensor& wanted) {
    if (wanted.element == ElementType::String) return 0;
    const Statistics statistics = statisticsOf(wanted);
    const Number largest = std::max(std::abs(statistics.minimum), std::abs(statistics.maximum));
    return largest * (traits(wanted.element).bits == 16 ? 2e-2L : 1e-3L);
}

// Moves both cursors on by `count`, unless they differ before.
bool agree(Cursor& got, Cursor& wanted, uint64_t count, Number tolerance) {
    if (got.left() < count || wanted.left() < count) return false;
    for (uint64_t i = 0; i < count; ++i) {
        const Number a = got.next();
        const Number b = wanted.next();
        const bool isClose = a == b || std::abs(a - b) <= tolerance || (std::isnan(a) && std::isnan(b));
        if (!isClose) return false;
    }
    return true;
}

// Whether `both` takes from the two in turn, with each of them cut into `runs` equal parts.
bool takesTurns(const Tensor& both, const Tensor& first, const Tensor& second, uint64_t runs,
                Number tolerance) {
    Cursor all(both);
    Cursor a(first);
    Cursor b(second);
    const uint64_t length = a.left() / runs;
    for (uint64_t run = 0; run < runs; ++run) {
        if (!agree(all, a, length, tolerance) || !agree(all, b, length, tolerance)) return false;
    }
    return all.left() == 0;
}

}  // namespace

TensorPtr stacked(const Tensor& first, const Tensor& second) {
    std::vector<int64_t> dims = first.dims;
    dims[0] *= 2;
    if (first.data)
        return withData(first, first.element, dims, ownedBlob(first.data->bytes() + second.data->bytes()));
    Tensor texts{.element = first.element, .dims = dims, .strings = first.strings};
    texts.strings.append_range(second.strings);
    return std::make_shared<Tensor>(std::move(texts));
}

bool isAlike(const Tensor& got, const Tensor& wanted) {
    Cursor a(got);
    Cursor b(wanted);
    return got.dims == wanted.dims && agree(a, b, b.left(), toleranceFor(wanted));
}

bool isJoined(const Tensor& both, const Tensor& first, const Tensor& second, Joining joining) {
    if (both.dims.size() != first.dims.size() || first.dims != second.dims) return false;
    if (both.dims == first.dims) return isAlike(both, first) && isAlike(both, second);
    const auto axis = std::ranges::mismatch(both.dims, first.dims).in1 - both.dims.begin();
    std::vector<int64_t> doubled = first.dims;
    doubled[axis] *= 2;
    if (both.dims != doubled) return false;
    if (elementCount(both.dims) == 0) return true;

    const Number tolerance = std::max(toleranceFor(first), toleranceFor(second));
    const uint64_t outer = elementCount(std::span(first.dims).first(axis)).value_or(1);
    const int64_t mostRuns = joining == Joining::Interleaved ? first.dims[axis] : 1;
    for (int64_t runs = 1; runs <= mostRuns; ++runs) {
        if (first.dims[axis] % runs == 0 && takesTurns(both, first, second, outer * runs, tolerance))
            return true;
    }
    return false;
}

}  // namespace scalpel
