#include "core/model/statistics.h"

#include <algorithm>
#include <cmath>

#include "core/model/tensor_coding.h"

namespace scalpel {

namespace {

template <class Real>
Statistics ofPiece(std::span<const Real> values) {
    Statistics result{.count = values.size()};
    Real low = INFINITY;
    Real high = -INFINITY;
    std::common_type_t<Real, double> sum = 0;
    for (const Real value : values) {
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? result.nans : result.infinities);
            continue;
        }
        result.zeros += value == 0 ? 1 : 0;
        low = std::min(low, value);
        high = std::max(high, value);
        sum += value;
    }
    if (result.finite() > 0)
        std::tie(result.minimum, result.maximum, result.mean) =
            std::tuple(low, high, sum / static_cast<double>(result.finite()));
    return result;
}

}  // namespace

Statistics together(const Statistics& a, const Statistics& b) {
    Statistics both = a.finite() > 0 ? a : b;
    if (a.finite() > 0 && b.finite() > 0) {
        both.minimum = std::min(a.minimum, b.minimum);
        both.maximum = std::max(a.maximum, b.maximum);
        both.mean = (a.mean * a.finite() + b.mean * b.finite()) / (a.finite() + b.finite());
    }
    return {a.count + b.count, a.nans + b.nans, a.infinities + b.infinities, a.zeros + b.zeros, both.minimum,
            both.maximum,      both.mean};
}

Statistics statisticsOf(const Tensor& tensor, const Progress& progress) {
    const NumberReader reader(tensor);
    Statistics result;
    if (tensor.element != ElementType::Float) {
        reader.forEachPiece([&](uint64_t first, std::span<const Number> piece) {
            progress.report(first, 2 * reader.count());
            result = together(result, ofPiece(piece));
        });
        return result;
    }
    // Most tensors are float32, and need no decoding.
    const BlobPtr raw = rawData(tensor);
    for (std::vector<float> piece; result.count < reader.count();
         result = together(result, ofPiece<float>(piece))) {
        progress.report(result.count, 2 * reader.count());
        piece.resize(std::min<uint64_t>(reader.count() - result.count, 64 << 10));
        raw->read(result.count * sizeof(float),
                  {reinterpret_cast<char*>(piece.data()), piece.size() * sizeof(float)});
    }
    return result;
}

std::vector<uint64_t> histogramOf(const Tensor& tensor, const Statistics& statistics, size_t bins,
                                  const Progress& progress) {
    if (statistics.finite() == 0) return {};
    const NumberReader reader(tensor);
    const Number span = statistics.maximum - statistics.minimum + (isFloat(reader.element()) ? 0 : 1);
    if (span == 0 || (!isFloat(reader.element()) && span < bins))
        bins = std::max<size_t>(static_cast<size_t>(span), 1);
    std::vector<uint64_t> counts(bins);
    const Number scale = span == 0 ? 0 : bins / span;
    reader.forEachPiece([&](uint64_t first, std::span<const Number> piece) {
        progress.report(reader.count() + first, 2 * reader.count());
        for (const Number value : piece) {
            if (std::isfinite(value))
                ++counts[std::min(
                    static_cast<size_t>(static_cast<double>((value - statistics.minimum) * scale)),
                    bins - 1)];
        }
    });
    return counts;
}

}  // namespace scalpel
